// Paints the few kinds of Plotly trace that move: heatmaps, lines and markers.
import { screen } from "./screen.js";

// Plotly's symbols as regular polygons: their sides, their turn in degrees, and their size.
const POLYGONS = {
  diamond: [4, 0, 1.3],
  square: [4, 45, 1.41],
  "triangle-up": [3, 0, 1.15],
  "triangle-down": [3, 180, 1.15],
  "triangle-left": [3, 270, 1.15],
  "triangle-right": [3, 90, 1.15],
  pentagon: [5, 0, 1],
  hexagon: [6, 0, 1],
  octagon: [8, 22.5, 1],
};
const scratch = document.createElement("canvas");
const palettes = new Map();
const stamps = new Map();
const pixelRatio = () => Math.min(2.5, window.devicePixelRatio * screen.scale);

// A cleared context in CSS pixels. The size is "width height".
export function fitCanvas(canvas, size) {
  const ratio = pixelRatio();
  const [width, height] = size.split(" ").map((side) => Math.round(side * ratio));
  if (canvas.width !== width || canvas.height !== height) Object.assign(canvas, { width, height });
  const context = canvas.getContext("2d");
  context.setTransform(ratio, 0, 0, ratio, 0, 0);
  context.clearRect(0, 0, width, height);
  return context;
}

// 256 RGBA pixels along a colour scale.
export function palette(scale) {
  const key = JSON.stringify(scale);
  if (!palettes.has(key)) {
    const stops = scale.map(([at, colour]) => [at, colour.match(/[\d.]+/g).map(Number)]);
    const bytes = new Uint8ClampedArray(1024);
    for (let shade = 0; shade < 256; shade++) {
      const at = (shade + 0.5) / 256;
      const next = stops.findIndex(([end]) => end >= at);
      const [[start, from], [end, to]] = [stops[next - 1], stops[next]];
      const mixed = from.map(
        (value, k) => value + ((to[k] - value) * (at - start)) / (end - start),
      );
      bytes.set([mixed[0], mixed[1], mixed[2], 255 * mixed[3]], 4 * shade);
    }
    palettes.set(key, new Uint32Array(bytes.buffer));
  }
  return palettes.get(key);
}

// Fills a canvas with pixels, given a function that writes them.
export function putPixels(canvas, width, height, write) {
  if (canvas.width !== width || canvas.height !== height) Object.assign(canvas, { width, height });
  const image = new ImageData(width, height);
  write(new Uint32Array(image.data.buffer));
  canvas.getContext("2d").putImageData(image, 0, 0);
}

export function paintTraces(context, traces, { x, y }) {
  context.save();
  context.translate(Math.round(x._offset), Math.round(y._offset));
  context.beginPath();
  context.rect(0, 0, x._length, y._length);
  context.clip();
  for (const trace of traces) {
    if (trace.type === "heatmap") paintHeatmap(context, trace, x, y);
    else if (trace.mode === "lines") paintLine(context, trace, x, y);
    else if (trace.mode === "markers") paintMarkers(context, trace, x, y);
  }
  context.restore();
}

const shadeOf = (value, low, high) =>
  Math.max(0, Math.min(255, ((value - low) * 256) / (high - low))) | 0;

function paintHeatmap(context, { z, x0, dx, y0, dy, zmin, zmax, colorscale }, x, y) {
  const [width, height, colours] = [z[0].length, z.length, palette(colorscale)];
  putPixels(scratch, width, height, (pixels) => {
    for (let row = 0; row < height; row++) {
      const [values, start] = [z[height - 1 - row], row * width];
      for (let k = 0; k < width; k++) pixels[start + k] = colours[shadeOf(values[k], zmin, zmax)];
    }
  });
  const [left, right] = [x.c2p(x0 - dx / 2), x.c2p(x0 + dx * (width - 0.5))];
  const [bottom, top] = [y.c2p(y0 - dy / 2), y.c2p(y0 + dy * (height - 0.5))];
  context.drawImage(scratch, left, top, right - left, bottom - top);
}

function paintLine(context, trace, x, y) {
  context.beginPath();
  let joined = false;
  for (let k = 0; k < trace.x.length; k++) {
    const [left, top] = [x.c2p(trace.x[k]), y.c2p(trace.y[k])];
    const drawable = Number.isFinite(left + top);
    if (drawable) context[joined ? "lineTo" : "moveTo"](left, top);
    joined = drawable;
  }
  if (trace.fill) {
    context.fillStyle = trace.fillcolor;
    context.fill();
  }
  Object.assign(context, {
    strokeStyle: trace.line.color,
    lineWidth: trace.line.width,
    lineJoin: "bevel",
  });
  context.stroke();
}

export function paintMarker(context, left, top, { symbol, size, line }, colour) {
  const polygon = POLYGONS[symbol.replace("-open", "")];
  context.beginPath();
  if (!polygon) context.arc(left, top, size / 2, 0, 2 * Math.PI);
  for (let corner = 0; corner < (polygon?.[0] ?? 0); corner++) {
    const angle = 2 * Math.PI * (corner / polygon[0] + polygon[1] / 360);
    const radius = (size / 2) * polygon[2];
    context.lineTo(left + radius * Math.sin(angle), top - radius * Math.cos(angle));
  }
  context.closePath();
  const open = symbol.endsWith("-open");
  context.fillStyle = colour;
  if (!open) context.fill();
  Object.assign(context, { strokeStyle: open ? colour : line?.color, lineWidth: line?.width ?? 1 });
  if (open || line) context.stroke();
}

// A marker painted once, to be stamped: far cheaper than stroking hundreds of outlines.
function stamp(marker, ratio) {
  const key = JSON.stringify([marker, ratio]);
  if (!stamps.has(key)) {
    const canvas = document.createElement("canvas");
    const reach = Math.ceil(marker.size * 0.75 + 1);
    paintMarker(fitCanvas(canvas, `${2 * reach} ${2 * reach}`), reach, reach, marker, marker.color);
    stamps.set(key, { canvas, reach });
  }
  return stamps.get(key);
}

function paintMarkers(context, { x: xs, y: ys, marker }, x, y) {
  if (!marker.colorscale) {
    const ratio = pixelRatio();
    const { canvas, reach } = stamp(marker, ratio);
    const snap = (at) => Math.round((at - reach) * ratio) / ratio;
    xs.forEach((at, k) =>
      context.drawImage(canvas, snap(x.c2p(at)), snap(y.c2p(ys[k])), 2 * reach, 2 * reach),
    );
    return;
  }
  const colours = new Uint8Array(palette(marker.colorscale).buffer);
  xs.forEach((left, k) => {
    const at = 4 * shadeOf(marker.color[k], marker.cmin, marker.cmax);
    const colour = `rgba(${colours.subarray(at, at + 3).join()},${colours[at + 3] / 255})`;
    paintMarker(context, x.c2p(left), y.c2p(ys[k]), marker, colour);
  });
}
