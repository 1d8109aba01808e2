// The pointer on the network: what a neuron, weight or bias is, and changing it.

import { element, fill, short } from "./text.js";

export class Inspector {
  constructor(network, { tip, editor }, words, command) {
    Object.assign(this, { network, tip, editor, words, command });
    const { canvas } = network;
    const input = editor.querySelector("input");
    const under = (event) => network.find(event.offsetX, event.offsetY);
    canvas.onpointermove = (event) => this.point(under(event), event);
    canvas.onpointerleave = () => this.point(null);
    canvas.onclick = (event) => this.press(under(event), event);
    editor.onsubmit = (event) => {
      event.preventDefault();
      command(this.edited.kind, { ...this.placeOf(this.edited), value: input.value });
      editor.hidden = true;
    };
    editor.onkeydown = (event) => {
      if (event.key === "Escape") editor.hidden = true;
    };
  }

  reset() {
    this.network.focus = null;
    this.tip.hidden = this.editor.hidden = true;
  }

  placeOf({ index, neuron, input }) {
    return { layer: this.network.columns[index].layer - 1, neuron, input };
  }

  point(target, event) {
    const { network } = this;
    const moved = JSON.stringify(target) !== JSON.stringify(network.focus);
    network.focus = target;
    const usable = target && (target.kind !== "neuron" || network.columns[target.index].hidden);
    network.canvas.style.cursor = usable ? "pointer" : "";
    if (moved) network.paint();
    this.refresh();
    if (target) this.place(this.tip, event);
  }

  press(target, event) {
    this.editor.hidden = true;
    if (!target) return;
    if (target.kind === "neuron") {
      if (this.network.columns[target.index].hidden) this.command("mute", this.placeOf(target));
      return;
    }
    const input = this.editor.querySelector("input");
    this.edited = target;
    this.editor.querySelector("span").textContent = this.titleOf(target);
    input.value = short(this.numbersOf(target)[0]);
    this.editor.hidden = false;
    this.tip.hidden = true;
    this.place(this.editor, event);
    input.select();
    input.focus();
  }

  place(box, event) {
    const stage = box.offsetParent?.getBoundingClientRect();
    if (!stage) return;
    const [x, y] = [event.clientX - stage.left, event.clientY - stage.top];
    const fits = x + 20 + box.offsetWidth < stage.width;
    box.style.left = `${Math.max(0, fits ? x + 20 : x - 20 - box.offsetWidth)}px`;
    box.style.top = `${Math.max(0, y - box.offsetHeight / 2)}px`;
  }

  titleOf({ kind, index, neuron, input }) {
    const { title, names } = this.network.columns[index];
    if (kind === "neuron" && names[neuron]) return `${title}: ${names[neuron]}`;
    return fill(this.words[kind], { layer: title, neuron: neuron + 1, input: input + 1 });
  }

  // The value and, where there is a loss, its gradient.
  numbersOf({ kind, index, neuron, input }) {
    const { w, dw, b, db } = this.network.values[index];
    return kind === "weight"
      ? [w[neuron][input], dw?.[neuron][input]]
      : [b?.[neuron], db?.[neuron]];
  }

  // Called for every frame, so that the figures move with the run.
  refresh() {
    const { network, tip, words } = this;
    const target = network.focus;
    tip.hidden = !target || !network.values || !this.editor.hidden;
    if (tip.hidden) return;
    const [picture, text] = tip.children;
    const [value, gradient] = this.numbersOf(target);
    const lines = [];
    picture.hidden = target.kind !== "neuron";
    if (target.kind === "neuron") {
      const { index, neuron } = target;
      const { low, high, muted } = network.values[index];
      const context = picture.getContext("2d");
      context.clearRect(0, 0, picture.width, picture.height);
      network.paintPicture(context, index, neuron, 0, 0, picture.width);
      lines.push(network.columns[index].picture);
      lines.push(fill(words.range, { low: short(low[neuron]), high: short(high[neuron]) }));
      if (index) lines.push(fill(words.biasValue, { value: short(value) }));
      if (network.columns[index].hidden)
        lines.push(muted.includes(neuron) ? words.clickToRestore : words.clickToMute);
    } else {
      lines.push(fill(words.value, { value: short(value) }));
      if (gradient !== undefined) lines.push(fill(words.gradient, { value: short(gradient) }));
      lines.push(words.clickToEdit);
    }
    text.replaceChildren(
      element("b", {}, this.titleOf(target)),
      ...lines.map((line) => element("p", {}, line)),
    );
  }
}
