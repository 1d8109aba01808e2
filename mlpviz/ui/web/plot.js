// A Plotly figure whose marked traces can be painted on a canvas, under its axes, while they move.

import { fitCanvas, paintTraces } from "./painter.js";

const SHARPEN_AFTER_MS = 90;
const CONFIG = { displayModeBar: false, showSendToCloud: false, doubleClick: false, showTips: false };

// Streamlit loads plotly.js for the hidden chart that every page has.
const plotly = new Promise((resolve) => {
  const look = () => (window.Plotly ? resolve() : setTimeout(look, 15));
  look();
});

const isPainted = (trace) => trace.uid?.startsWith("painted");

export class Plot {
  constructor(host, onLayout = () => {}) {
    this.host = host;
    this.onLayout = onLayout;
    this.canvas = host.appendChild(document.createElement("canvas"));
    this.graph = host.appendChild(document.createElement("div"));
    this.observer = new ResizeObserver(() => {
      if (this.size && this.size !== this.measure()) this.redraw();
    });
    this.observer.observe(host);
  }

  measure() {
    return `${this.host.clientWidth} ${this.host.clientHeight}`;
  }

  // A backdrop gives the layout and the still traces; the figure then needs only its data.
  show(figure, { moving = false, backdrop = null } = {}) {
    clearTimeout(this.sharpening);
    const layout = backdrop ?? JSON.stringify(figure.layout);
    const paintable = this.axes && layout === this.layout && figure.data.every(isPainted);
    Object.assign(this, { figure, backdrop, moving, layout });
    if (!paintable) return this.redraw();
    this.paint();
    if (!moving) this.sharpening = setTimeout(() => this.redraw(), SHARPEN_AFTER_MS);
  }

  redraw() {
    if (!window.Plotly) return void plotly.then(() => this.redraw());
    const { host, figure, backdrop } = this;
    this.size = this.measure();
    if (!figure || !host.clientWidth || !host.isConnected) return;
    const style = getComputedStyle(host);
    const layout = structuredClone((backdrop ?? figure).layout);
    layout.width = host.clientWidth;
    layout.height = host.clientHeight;
    layout.font = { family: style.fontFamily, color: style.color, size: 12 };
    const data = [...figure.data, ...(backdrop?.data ?? [])];
    window.Plotly.react(this.graph, data, layout, CONFIG);
    host.classList.remove("mv-moving");
    this.markPainted();
    this.onLayout();
    // Painting at once keeps the picture from flickering between the two ways of drawing it.
    if (this.moving && figure.data.every(isPainted)) this.paint();
  }

  paint() {
    this.host.classList.add("mv-moving");
    paintTraces(fitCanvas(this.canvas, this.size), this.figure.data, this.axes);
    this.markPainted();
  }

  markPainted() {
    this.host.dataset.paints = Number(this.host.dataset.paints ?? 0) + 1;
  }

  get axes() {
    const layout = this.graph._fullLayout;
    return layout?.xaxis && { x: layout.xaxis, y: layout.yaxis };
  }

  // Data coordinates to pixels within the host, and back from a pointer event.
  toPixels(x, y) {
    const { axes } = this;
    return [axes.x._offset + axes.x.c2p(x), axes.y._offset + axes.y.c2p(y)];
  }

  fromPointer(event) {
    const { axes } = this;
    const box = this.host.getBoundingClientRect();
    const left = event.clientX - box.left - axes.x._offset;
    const top = event.clientY - box.top - axes.y._offset;
    const inside = left >= 0 && left <= axes.x._length && top >= 0 && top <= axes.y._length;
    return { x: axes.x.p2c(left), y: axes.y.p2c(top), inside };
  }

  close() {
    clearTimeout(this.sharpening);
    this.observer.disconnect();
    this.figure = null;
    window.Plotly?.purge(this.graph);
  }
}
