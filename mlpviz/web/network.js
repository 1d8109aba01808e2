// Paints the network on a canvas, and finds what lies under the pointer.

import { fitCanvas, palette, putPixels } from "./painter.js";

const TOP = 46; // room for the columns' titles and buttons
const BOTTOM = 16;
const LEVELS = 10;

export class Network {
  constructor(host) {
    this.host = host;
    // The pictures change with every frame; the wiring over them is dearer to paint and changes slowly.
    [this.pictures, this.canvas] = host.querySelectorAll("canvas");
    this.atlases = [];
    this.frames = 0;
    this.places = [];
    // A canvas has no elements, so scripts that drive the page ask here where things are.
    host.biasAt = (index, neuron) => this.corner(index, neuron);
  }

  setScene({ columns, colours }) {
    this.columns = columns;
    this.colours = colours;
    const rgba = (hex, opacity) =>
      `rgba(${hex.match(/\w\w/g).map((pair) => parseInt(pair, 16))},${opacity})`;
    const { negative, positive } = colours;
    this.shades = palette([
      [0, rgba(negative, 1)],
      [0.4, rgba(negative, 0.35)],
      [0.5, rgba(negative, 0)],
      [0.5, rgba(positive, 0)],
      [0.6, rgba(positive, 0.35)],
      [1, rgba(positive, 1)],
    ]);
    Object.assign(this, { values: null, places: [] }); // while hidden, it is not arranged
  }

  // Where each neuron goes.
  arrange() {
    const [width, height] = [this.host.clientWidth, this.host.clientHeight];
    if (!this.columns || !width) return;
    const style = getComputedStyle(this.host);
    Object.assign(this, { ink: style.color, font: style.fontFamily, size: `${width} ${height}` });
    this.paper = style.getPropertyValue("--st-background-color");
    const longest = (column) => Math.min(14, Math.max(...column.names.map((name) => name.length)));
    const most = Math.max(...this.columns.map((column) => column.names.length));
    const room = height - TOP - BOTTOM;
    this.side = Math.floor(
      Math.max(12, Math.min(58, room / most - 5, width / this.columns.length / 2.1)),
    );
    const left = 14 + 6 * longest(this.columns[0]) + this.side / 2;
    const right =
      width -
      Math.max(
        this.columns.length > 5 ? 36 : 54,
        this.side / 2 + 12 + 6 * longest(this.columns.at(-1)),
      );
    this.places = this.columns.map((column, index) => {
      const count = column.names.length;
      const gap = Math.min(room / count, this.side * 1.7);
      const ys = column.names.map((_, neuron) => TOP + room / 2 + (neuron - (count - 1) / 2) * gap);
      return { x: left + ((right - left) * index) / (this.columns.length - 1), ys };
    });
  }

  // `values` holds each column's pictures, weights, biases and gradients.
  paint(values = this.values, moving = false) {
    moving &&= this.values; // the first frame of a network is painted whole
    this.values = values;
    if (!values || !this.size || values.length !== this.places.length) return;
    const context = fitCanvas(this.pictures, this.size);
    values.forEach((_, index) => this.paintPictures(context, index));
    // Gradients share one scale, so they are always painted together.
    if (!moving) this.paintWiring(values);
    else if (++this.frames % (this.gradients ? 8 : 2) === 0) {
      this.paintWiring(
        values,
        this.gradients ? null : 1 + ((this.frames / 2) % (values.length - 1)),
      );
    }
  }

  // In motion one column is painted at a time, so that no frame takes long.
  paintWiring(values, only = null) {
    const context = only ? this.canvas.getContext("2d") : fitCanvas(this.canvas, this.size);
    context.save();
    if (only) {
      const [left, right] = [only - 1, only].map((index) => this.corner(index, 0)[0] + this.side);
      context.clip(new Path2D(`M${left} 0H${right}V${this.canvas.height}H${left}z`));
      context.clearRect(left, 0, right - left, this.canvas.height);
    }
    const gradients = this.gradients && values.at(-1).dw;
    const all = gradients ? values.slice(1).flatMap(({ dw, db }) => [...dw, db]) : [];
    this.largest = Math.max(
      0,
      ...all.map((row) => row.reduce((a, b) => Math.max(a, Math.abs(b) || 0), 0)),
    );
    // Weights keep one scale, so that their growth shows. Gradients span too many powers of ten.
    const strength = gradients
      ? (value) => Math.sqrt(Math.abs(value) / this.largest) || 0
      : (value) => Math.tanh(Math.abs(value) / 2.2) || 0;
    this.paintEdges(context, gradients ? "dw" : "w", strength, only);
    Object.assign(context, { font: `12px ${this.font}`, textBaseline: "middle" });
    values.forEach((column, index) => {
      if (only && Math.abs(index - only) > 1) return;
      this.paintColumn(context, index, column[gradients ? "db" : "b"], strength);
    });
    context.restore();
  }

  edgeEnds(index, neuron, input) {
    const [from, to] = [this.places[index - 1], this.places[index]];
    return [from.x + this.side / 2, from.ys[input], to.x - this.side / 2, to.ys[neuron]];
  }

  paintEdges(context, key, strength, only) {
    const lines = [];
    this.values.forEach((column, index) => {
      if (only && index !== only) return;
      column[key]?.forEach((row, neuron) => {
        row.forEach((value, input) => {
          const level = Math.round(strength(value) * LEVELS);
          (lines[2 * level + (value < 0)] ??= []).push(this.edgeEnds(index, neuron, input));
        });
      });
    });
    const thickest = Math.min(5, this.side / 9);
    const stroke = ([x0, y0, x1, y1]) => {
      context.beginPath();
      context.moveTo(x0, y0);
      context.lineTo(x1, y1);
      context.stroke();
    };
    lines.forEach((group, pen) => {
      const level = (pen >> 1) / LEVELS;
      context.strokeStyle = pen % 2 ? this.colours.negative : this.colours.positive;
      context.globalAlpha = 0.12 + 0.8 * level;
      context.lineWidth = Math.max(1, thickest * level);
      group.forEach(stroke);
    });
    context.globalAlpha = 1;
    if (this.focus?.kind === "weight") {
      Object.assign(context, { strokeStyle: this.ink, lineWidth: 2.5 });
      stroke(this.edgeEnds(this.focus.index, this.focus.neuron, this.focus.input));
    }
  }

  corner(index, neuron) {
    const { x, ys } = this.places[index];
    return [Math.round(x - this.side / 2), Math.round(ys[neuron] - this.side / 2)];
  }

  paintPictures(context, index) {
    const {
      flat,
      shape: [count, height, width],
    } = this.values[index].pictures;
    if (!width) return;
    putPixels(
      (this.atlases[index] ??= document.createElement("canvas")),
      width,
      count * height,
      (pixels) => {
        for (let k = 0; k < pixels.length; k++) pixels[k] = this.shades[flat[k] + 128];
      },
    );
    for (let neuron = 0; neuron < count; neuron++) {
      this.paintPicture(context, index, neuron, ...this.corner(index, neuron), this.side);
    }
  }

  paintColumn(context, index, biases, strength) {
    const { muted } = this.values[index];
    const { x, ys } = this.places[index];
    const { side } = this;
    ys.forEach((y, neuron) => {
      const [left, top] = this.corner(index, neuron);
      const focused =
        this.focus?.kind === "neuron" && this.focus.index === index && this.focus.neuron === neuron;
      Object.assign(context, {
        strokeStyle: this.ink,
        lineWidth: focused ? 2 : 1,
        globalAlpha: focused ? 1 : 0.45,
      });
      context.strokeRect(left + 0.5, top + 0.5, side - 1, side - 1);
      context.globalAlpha = 1;
      if (muted?.includes(neuron))
        context.stroke(new Path2D(`M${left} ${top}l${side} ${side}m0 ${-side}l${-side} ${side}`));
      if (biases) this.paintBias(context, left, top, biases[neuron], strength(biases[neuron]));
      if (this.focus?.kind === "bias" && this.focus.index === index && this.focus.neuron === neuron)
        context.strokeRect(left - 8, top - 8, 16, 16);
      const name = this.columns[index].names[neuron];
      Object.assign(context, { fillStyle: this.ink, textAlign: index ? "left" : "right" });
      const shortened = name.length > 14 ? `${name.slice(0, 13)}…` : name;
      if (name) context.fillText(shortened, index ? x + side / 2 + 5 : x - side / 2 - 5, y);
    });
    const { part, gap } = this.columns[index];
    Object.assign(context, { fillStyle: this.ink, textAlign: "center" });
    if (part) context.fillText(part, Math.max(x, 30), ys.at(-1) + side / 2 + 10);
    const middle = (ys[0] + ys.at(-1)) / 2;
    gap.split(" ").forEach((word, line) => {
      if (word)
        context.fillText(word, (x + this.places[index - 1].x) / 2, middle + 14 * (line - 1));
    });
  }

  paintPicture(context, index, neuron, left, top, side) {
    const [, height, width] = this.values[index].pictures.shape;
    if (!width) return;
    // Smoothing would blend in the next picture at the rim, so half a pixel of that is left out.
    const inset = height > 1 ? 0.5 : 0;
    context.imageSmoothingEnabled = height > 8;
    const source = [inset, neuron * height + inset, width - 2 * inset, height - 2 * inset];
    context.drawImage(this.atlases[index], ...source, left, top, side, side);
  }

  paintBias(context, x, y, value, strength) {
    context.beginPath();
    context.arc(x, y, this.biasRadius, 0, 2 * Math.PI);
    context.fillStyle = this.paper;
    context.fill();
    context.globalAlpha = value ? 0.2 + 0.8 * Math.sqrt(strength) : 0;
    context.fillStyle = value < 0 ? this.colours.negative : this.colours.positive;
    context.fill();
    Object.assign(context, { globalAlpha: 0.6, lineWidth: 1 });
    context.stroke();
    context.globalAlpha = 1;
  }

  get biasRadius() {
    return Math.min(5.5, 2 + this.side / 12);
  }

  // The bias, neuron or weight at a point, in that order of preference.
  find(x, y) {
    if (!this.values) return null;
    const half = this.side / 2;
    let [found, distance] = [null, 5];
    for (const [index, place] of this.places.entries()) {
      for (const [neuron, at] of place.ys.entries()) {
        const onBias =
          index && Math.hypot(x - place.x + half, y - at + half) <= this.biasRadius + 2;
        if (onBias) return { kind: "bias", index, neuron };
        if (Math.abs(x - place.x) <= half && Math.abs(y - at) <= half) {
          [found, distance] = [{ kind: "neuron", index, neuron }, 0];
        }
        this.values[index].w?.[neuron].forEach((_, input) => {
          const [x0, y0, x1, y1] = this.edgeEnds(index, neuron, input);
          const away =
            Math.abs((y1 - y0) * (x - x0) - (x1 - x0) * (y - y0)) / Math.hypot(x1 - x0, y1 - y0);
          if (x > x0 && x < x1 && away < distance)
            [found, distance] = [{ kind: "weight", index, neuron, input }, away];
        });
      }
    }
    return found;
  }
}
