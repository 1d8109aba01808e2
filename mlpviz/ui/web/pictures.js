// Lists the figures on the page, each with buttons that save it as PNG or SVG.

import { plots } from "./plot.js";
import { element } from "./text.js";

export function pictures(host) {
  host.className = "mv-pictures";
  return {
    update() {
      const shown = [...plots].filter((plot) => plot.figure && plot.host.clientWidth);
      host.replaceChildren(...shown.map(row));
    },
  };
}

function row(plot) {
  const name = plot.host.dataset.name ?? plot.host.getAttribute("aria-label");
  const buttons = ["png", "svg"].map((format) => {
    const button = element(
      "button",
      { onclick: () => plot.save(format, name) },
      format.toUpperCase(),
    );
    button.setAttribute("aria-label", `${name}, ${format.toUpperCase()}`);
    return button;
  });
  return element("div", {}, element("span", {}, name), ...buttons);
}
