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

// The link stays out of the page: a click on it there would close the menu.
async function save(plot, name, format) {
  element("a", { href: await plot.picture(format), download: `${name}.${format}` }).click();
}

function row(plot) {
  const name = plot.host.dataset.name ?? plot.host.getAttribute("aria-label");
  const buttons = ["png", "svg"].map((format) => {
    const button = element(
      "button",
      { onclick: () => save(plot, name, format) },
      format.toUpperCase(),
    );
    button.setAttribute("aria-label", `${name}, ${format.toUpperCase()}`);
    return button;
  });
  return element("div", {}, element("span", {}, name), ...buttons);
}
