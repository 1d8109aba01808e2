// Variants side by side on one timeline. Python has made every frame; this shows the chosen one.
import { calm } from "./screen.js";
import { legendEntry } from "./legend.js";
import { Plot } from "./plot.js";
import { send } from "./session.js";
import { element, setText } from "./text.js";

const FRAME_MS = 110;

export function variants(host) {
  host.className = "mv-stage mv-comparison";
  host.dataset.testid = "variants";
  let current;
  return {
    update({ content, name, at }) {
      const look = `${name} ${getComputedStyle(host).color}`;
      if (current?.look === look) return;
      current?.close();
      current = Object.assign(new Variants(host, content, at), { look });
    },
    close: () => current?.close(),
  };
}

const plotHost = () => element("div", { className: "mv-plot", role: "img" });

class Variants {
  constructor(host, content, at) {
    Object.assign(this, { host, content });
    const { words, epochs } = content;
    this.button = element("button", { className: "mv-play", onclick: () => this.toggle() });
    this.epoch = element("b");
    this.timeline = element("input", { type: "range", min: 0, max: epochs.length - 1 });
    this.timeline.ariaLabel = words.timeline;
    this.timeline.oninput = () => this.show(this.timeline.valueAsNumber, true);
    this.timeline.onchange = () => this.rest();
    this.panels = content.panels.map((panel, index) => this.panel(panel, index));
    this.curves = content.curves.map((figure) => this.curve(figure));
    const counter = element("div", { className: "mv-epoch" }, `${words.epoch} `, this.epoch);
    const row = (className, parts) =>
      element("div", { className }, ...parts.map(({ section }) => section));
    const legend = element(
      "footer",
      { className: "mv-legend" },
      ...content.legend.map(legendEntry),
    );
    host.replaceChildren(
      element("div", { className: "mv-transport" }, this.button, counter, this.timeline, legend),
      element(
        "div",
        { className: `mv-comparison-body ${this.panels.length === 2 ? "mv-pair" : ""}` },
        row("mv-variants", this.panels),
        row("mv-variant-curves", this.curves),
      ),
    );
    this.halt();
    this.show(at, false);
    this.later = setTimeout(() => this.curves.forEach(({ plot, figure }) => plot.show(figure)));
  }

  panel({ letter, colour, title, origin }, index) {
    const plot = new Plot(plotHost());
    plot.host.dataset.name = `${letter} ${title}`;
    const scores = element("p");
    const open = element("button", {}, this.content.words.open);
    open.ariaLabel = `${letter}: ${this.content.words.open}`;
    open.onclick = () => send("open-variant", { at: this.index, variant: index });
    const badge = element("i", { style: `border-color:${colour}` }, letter);
    const section = element(
      "section",
      {},
      element("header", {}, badge, element("h2", {}, title)),
      element("small", {}, origin),
      plot.host,
      element("footer", {}, scores, open),
    );
    return { section, plot, scores };
  }

  curve(figure) {
    const plot = new Plot(plotHost(), () => this.showPlayhead());
    const veil = plot.host.appendChild(element("div", { className: "mv-veil" }));
    plot.host.ariaLabel = figure.layout.yaxis.title.text;
    return { section: element("section", {}, plot.host), plot, veil, figure };
  }

  show(index, moving) {
    const { epochs, frames, backdrop, words } = this.content;
    this.index = this.timeline.value = index;
    this.host.dataset.epoch = epochs[index];
    this.timeline.ariaValueText = `${words.epoch} ${epochs[index]}`;
    setText(this.epoch, epochs[index].toLocaleString("en"));
    this.panels.forEach(({ section, plot, scores }, variant) => {
      const frame = frames[index][variant];
      plot.show({ data: frame.traces }, { moving, backdrop });
      plot.host.ariaLabel = [plot.host.dataset.name, ...frame.scores].join("; ");
      section.classList.toggle("mv-ended", frame.ended);
      setText(scores, frame.scores.join("\n"));
    });
    this.showPlayhead();
  }

  showPlayhead() {
    for (const { plot, veil } of this.curves) plot.veilFrom(veil, this.content.epochs[this.index]);
  }

  toggle() {
    if (this.playing) return this.rest();
    const last = this.content.epochs.length - 1;
    if (this.index === last) this.show(0, true);
    setText(this.button, this.content.words.pause);
    const stride = calm.matches ? 5 : 1;
    const next = () => this.show(Math.min(last, this.index + stride), true);
    this.playing = setInterval(() => (this.index < last ? next() : this.rest()), stride * FRAME_MS);
  }

  halt() {
    clearInterval(this.playing);
    this.playing = null;
    setText(this.button, this.content.words.play);
  }

  rest() {
    this.halt();
    this.show(this.index, false);
    const { epochs } = this.content;
    send("variants-at", this.index === epochs.length - 1 ? {} : { epoch: epochs[this.index] });
  }

  close() {
    this.halt();
    clearTimeout(this.later);
    for (const { plot } of [...this.panels, ...this.curves]) plot.close();
  }
}
