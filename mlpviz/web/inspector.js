// The pointer and the keyboard on the network: what a neuron, weight or bias is, and changing it.

import { within } from "./screen.js";
import { element, fill, setText, short } from "./text.js";

const same = (a, b) => JSON.stringify(a) === JSON.stringify(b);

export class Inspector {
  constructor(network, { tip, editor, spoken }, words, command) {
    Object.assign(this, { network, tip, editor, spoken, words, command, cursor: [1, 0, 0] });
    const { canvas } = network;
    const input = editor.querySelector("input");
    const under = (event) => network.find(...within(canvas, event));
    canvas.onpointermove = (event) => this.point(under(event), within(canvas, event));
    canvas.onpointerleave = (event) => event.pointerType === "touch" || this.point(null);
    canvas.onpointerdown = (event) => {
      // A finger cannot hover, so its first tap shows what a second would change.
      this.looking = event.pointerType === "touch" && !same(under(event), this.tapped);
    };
    canvas.onclick = (event) => {
      this.tapped = under(event);
      if (this.looking) this.point(this.tapped, within(canvas, event));
      else this.press(this.tapped, within(canvas, event));
    };
    canvas.onkeydown = (event) => this.onKey(event);
    canvas.onfocus = () => canvas.matches(":focus-visible") && this.walkTo(this.cursor);
    canvas.onblur = () => this.point(null);
    editor.onsubmit = (event) => {
      event.preventDefault();
      command(this.edited.kind, { ...this.placeOf(this.edited), value: input.value });
      this.closeEditor();
    };
    editor.onkeydown = (event) => event.key !== "Escape" || this.closeEditor();
  }

  closeEditor() {
    this.editor.hidden = true;
    if (this.byKeyboard) this.network.canvas.focus();
  }

  // Arrows go from neuron to neuron. With Shift, up and down go through its bias and weights.
  onKey(event) {
    const across = { ArrowLeft: -1, ArrowRight: 1 }[event.key] ?? 0;
    const down = { ArrowUp: -1, ArrowDown: 1 }[event.key] ?? 0;
    if (!this.network.values || !(across || down || event.key === "Enter")) return;
    event.preventDefault();
    event.stopPropagation();
    const [index, neuron, part] = this.cursor;
    if (event.key === "Enter") this.press(this.network.focus, this.spotOf(this.cursor), true);
    else if (event.shiftKey) this.walkTo([index, neuron, part + down]);
    else this.walkTo([index + across, neuron + down, 0]);
  }

  // A cursor is a column, a neuron, and a part: 0 for the neuron, 1 its bias, then its weights.
  walkTo([index, neuron, part]) {
    const { columns, values } = this.network;
    if (!values) return;
    const limited = (value, count) => Math.max(0, Math.min(count - 1, value));
    index = limited(index, columns.length);
    neuron = limited(neuron, columns[index].names.length);
    part = limited(part, index ? 2 + values[index].w[neuron].length : 1);
    this.cursor = [index, neuron, part];
    const kind = ["neuron", "bias"][part] ?? "weight";
    this.point(
      { kind, index, neuron, ...(part > 1 && { input: part - 2 }) },
      this.spotOf(this.cursor),
    );
    setText(
      this.spoken,
      [...this.tip.lastChild.children].map((line) => line.textContent).join(". "),
    );
  }

  spotOf([index, neuron]) {
    const { x, ys } = this.network.places[index];
    return [x + this.network.side / 2, ys[neuron]];
  }

  get editable() {
    return !this.tip.parentElement.matches('[data-without~="edits"]');
  }

  reset() {
    this.network.focus = null;
    this.tip.hidden = this.editor.hidden = true;
  }

  placeOf({ index, neuron, input }) {
    return { layer: this.network.columns[index].layer - 1, neuron, input };
  }

  point(target, spot) {
    const { network } = this;
    const moved = !same(target, network.focus);
    network.focus = target;
    const usable =
      this.editable && target && (target.kind !== "neuron" || network.columns[target.index].hidden);
    network.canvas.style.cursor = usable ? "pointer" : "";
    if (moved) network.paint();
    this.refresh();
    if (target) this.place(this.tip, spot);
  }

  press(target, spot, byKeyboard = false) {
    this.editor.hidden = true;
    this.byKeyboard = byKeyboard;
    if (!target || !this.editable) return;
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
    this.place(this.editor, spot);
    input.select();
    input.focus();
  }

  // `spot` is on the canvas.
  place(box, spot) {
    const stage = box.offsetParent;
    if (!stage) return;
    const { left, top } = this.network.canvas.getBoundingClientRect();
    const [x, y] = within(stage, { clientX: left, clientY: top }).map((at, k) => at + spot[k]);
    const fits = x + 20 + box.offsetWidth < stage.clientWidth;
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
      if (network.columns[index].hidden && this.editable)
        lines.push(muted.includes(neuron) ? words.clickToRestore : words.clickToMute);
    } else {
      lines.push(fill(words.value, { value: short(value) }));
      if (gradient !== undefined) lines.push(fill(words.gradient, { value: short(gradient) }));
      if (this.editable) lines.push(words.clickToEdit);
    }
    text.replaceChildren(
      element("b", {}, this.titleOf(target)),
      ...lines.map((line) => element("p", {}, line)),
    );
  }
}
