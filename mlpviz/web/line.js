// A figure with a straight line that the pointer can drag, by either handle or by its middle.

import { fitted } from "./screen.js";
import { Plot } from "./plot.js";
import { send } from "./session.js";
import { element } from "./text.js";

export function line(host) {
  host.className = "mv-plot";
  host.setAttribute("role", "img");
  const plot = new Plot(host, place);
  const setHeight = fitted(host);
  const bar = element("div", { className: "mv-line" });
  const handles = [0, 1].map(() => element("div", { className: "mv-handle" }));
  host.append(bar, ...handles);
  let [ends, drag, sentAt] = [null, null, 0];

  function sendLine() {
    const [[x0, y0], [x1, y1]] = ends;
    send("gate-line", { x0, y0, x1, y1 });
  }

  function place() {
    for (const part of [bar, ...handles]) part.hidden = !ends;
    if (!ends || !plot.axes) return;
    const [[x0, y0], [x1, y1]] = ends.map(([x, y]) => plot.toPixels(x, y));
    handles[0].style.translate = `${x0}px ${y0}px`;
    handles[1].style.translate = `${x1}px ${y1}px`;
    bar.style.translate = `${x0}px ${y0}px`;
    bar.style.width = `${Math.hypot(x1 - x0, y1 - y0)}px`;
    bar.style.rotate = `${Math.atan2(y1 - y0, x1 - x0)}rad`;
  }

  for (const [part, moved] of [
    [handles[0], [0]],
    [handles[1], [1]],
    [bar, [0, 1]],
  ]) {
    part.onpointerdown = (event) => {
      part.setPointerCapture(event.pointerId);
      drag = { from: plot.fromPointer(event), ends };
    };
    part.onpointermove = (event) => {
      const { x, y, inside } = drag ? plot.fromPointer(event) : {};
      if (!inside) return;
      const [dx, dy] = [x - drag.from.x, y - drag.from.y];
      ends = drag.ends.map((end, index) =>
        moved.includes(index) ? [end[0] + dx, end[1] + dy] : end,
      );
      place();
      if (event.timeStamp - sentAt < 150) return;
      sentAt = event.timeStamp;
      sendLine();
    };
    part.onlostpointercapture = () => {
      if (ends !== drag.ends) sendLine();
      drag = null;
    };
  }

  return {
    update({ figure, alt, handles: given }) {
      host.setAttribute("aria-label", alt);
      setHeight(figure.layout.height);
      if (!drag) ends = given;
      plot.show(figure);
      place();
    },
    close() {
      setHeight(0);
      plot.close();
    },
  };
}
