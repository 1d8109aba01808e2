// A figure that redraws in place.

import { Plot } from "./plot.js";

export function chart(host) {
  host.className = "mv-plot";
  host.setAttribute("role", "img");
  const plot = new Plot(host);
  let later;
  return {
    update({ figure, alt }) {
      host.setAttribute("aria-label", alt);
      host.style.height = `${figure.layout.height ?? 320}px`;
      clearTimeout(later);
      // What is in sight goes first.
      if (host.getBoundingClientRect().top < window.innerHeight) plot.show(figure);
      else later = setTimeout(() => plot.show(figure), 20);
    },
    close() {
      clearTimeout(later);
      plot.close();
    },
  };
}
