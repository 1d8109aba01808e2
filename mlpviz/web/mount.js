// The entry point: hands each component's data to the module that Python named.

import { chart } from "./chart.js";
import { formulas } from "./formulas.js";
import { frame } from "./frame.js";
import { gallery } from "./gallery.js";
import { line } from "./line.js";
import { matrices } from "./matrices.js";
import { pictures } from "./pictures.js";
import { port } from "./port.js";
import { reel } from "./reel.js";
import { stage } from "./stage.js";
import { unpack } from "./wire.js";

// Each makes, for one host element, an object with update(content) and perhaps close().
const MODULES = { chart, formulas, frame, gallery, line, matrices, pictures, port, reel, stage };
const mounted = new WeakMap();

export function mount({ data, parentElement, setTriggerValue }) {
  const { module, digest, content } = unpack(data);
  let entry = mounted.get(parentElement);
  if (!entry) {
    const host = parentElement.appendChild(document.createElement("div"));
    entry = { host };
    entry.view = MODULES[module](host, (event) => entry.send("event", event));
    mounted.set(parentElement, entry);
  }
  entry.send = setTriggerValue;
  // Streamlit calls again for a new theme too, and for data that it has merely sent again.
  const state = `${digest} ${getComputedStyle(entry.host).color}`;
  if (state !== entry.state) {
    entry.state = state;
    entry.view.update(content);
  }
  return () => {
    entry.view.close?.();
    entry.host.remove();
    mounted.delete(parentElement);
  };
}
