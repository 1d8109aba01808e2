// A figure that redraws in place.

import { fitted } from "./screen.js";
import { Plot } from "./plot.js";

export function chart(host) {
  host.className = "mv-plot";
  host.setAttribute("role", "img");
  const plot = new Plot(host);
  const setHeight = fitted(host);
  let later;
  return {
    update({ figure, alt }) {
      host.setAttribute("aria-label", alt);
      setHeight(figure.layout.height ?? 320);
      clearTimeout(later);
      // What is in sight goes first.
      if (host.getBoundingClientRect().top < window.innerHeight) plot.show(figure);
      else later = setTimeout(() => plot.show(figure), 20);
    },
    close() {
      clearTimeout(later);
      setHeight(0);
      plot.close();
    },
  };
}
