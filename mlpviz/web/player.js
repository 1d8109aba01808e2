// The playhead and its buffer. It asks Python for frames and says when to show them.

import { calm } from "./frame.js";
import { wire } from "./port.js";

const LOW_BUFFER_SECONDS = 0.3;
const RETRY_MS = 1500;
const SHARPEN_AFTER_MS = 120;
const SYNC_AFTER_MS = 200;
const CALM_SECONDS = 0.5;
const REMEMBERED_FRAMES = 240;

export class Player {
  // The view has showScenery, showFrame, showCurves and showState.
  constructor(view) {
    this.view = view;
    this.client = Math.random().toString(36).slice(2);
    this.has = { scenery: "", run: "", cue: "" };
    this.options = { panel: "network", hard: false, histograms: false, gradients: false };
    this.speed = "normal";
    this.playing = false;
    this.frame = null;
    this.step = this.reached = this.reachedTime = 0;
    this.buffer = [];
    this.commands = [];
    this.goal = this.asked = this.syncAt = this.progress = this.ending = null;
    this.count = this.freshFrom = this.rest = this.restUntil = 0;
    this.forget();
    wire.receive = (reply) => this.receive(reply);
  }

  start() {
    const { early } = wire;
    wire.early = null;
    if (early) this.receive(early);
    if (!this.has.run) this.aim({ step: 0 });
  }

  // A view that replaces another, as for a new language, takes up the run where it is.
  handTo(view) {
    this.view = view;
    this.has = { ...this.has, scenery: "" };
    this.asked = null;
    this.aim({ step: this.step });
  }

  close() {
    cancelAnimationFrame(this.ticking);
    wire.receive = null;
  }

  play() {
    this.playing = true;
    this.sharpenAt = undefined;
    this.ending = null;
    if (this.frame && this.goal?.step === this.step && !this.goal.epochs && !this.goal.batches)
      this.goal = null;
    this.restream();
  }

  pause() {
    this.playing = false;
    this.aim({ step: this.step, sharp: true });
  }

  // Moves by epochs or batches. Presses that come faster than the answers add up.
  move(unit, count) {
    const base = this.goal?.[unit] ? this.goal : { step: this.step, [unit]: 0 };
    this.playing = false;
    this.aim({ step: base.step, [unit]: base[unit] + count, final: true });
  }

  // While the pointer drags, the nearest frame already seen stands in until the true one comes.
  seek(epoch, final) {
    this.playing = false;
    const near = this.remembered.get(Math.round(epoch / this.stride) * this.stride);
    const nearer = near && Math.abs(near.time - epoch) < Math.abs(this.frame.time - epoch);
    if (nearer) this.show(near);
    this.aim({ epoch, final });
  }

  command(kind, values = {}) {
    this.commands.push({ id: ++this.count, kind, ...values });
    this.ending = null;
    this.syncSoon();
    this.wake(true);
  }

  setOptions(options) {
    if (Object.entries(options).every(([name, value]) => this.options[name] === value)) return;
    this.options = { ...this.options, ...options };
    // A frame at rest has its histograms and gradients anyway.
    const onlyInMotion = "histograms" in options || "gradients" in options;
    if (!onlyInMotion) this.forget();
    if (this.playing) this.restream();
    else if (this.has.run && !this.goal && !onlyInMotion) this.pause();
  }

  setSpeed(speed) {
    this.speed = speed;
    this.syncSoon();
    this.restream();
  }

  // A `final` goal is shown quickly first, and then asked for again as `sharp`.
  aim(goal) {
    this.goal = { ...goal, id: ++this.count };
    this.sharpenAt = undefined;
    this.buffer = [];
    if (!goal.sharp || goal.step !== this.step) this.ending = null;
    // A frame that is being made for a drag is worth waiting for; frames of play are not.
    this.wake(this.asked?.after !== null);
  }

  get busy() {
    return Boolean(this.goal || this.commands.length || this.sharpenAt);
  }

  restream() {
    this.buffer = [];
    this.freshFrom = this.count + 1;
    this.restUntil = 0;
    this.wake(true);
  }

  forget() {
    this.remembered = new Map();
    this.stride = 1;
  }

  syncSoon() {
    this.syncAt = performance.now() + SYNC_AFTER_MS;
  }

  wake(urgent) {
    if (urgent) this.asked = null;
    this.ask(performance.now());
    this.view.showState();
    // A hidden tab gets no animation frames, so it asks for nothing and costs nothing.
    this.ticking ??= requestAnimationFrame((now) => this.tick(now));
  }

  tick(now) {
    this.ticking = null;
    // An edit applies at the step on screen, so the screen waits for it.
    if (this.playing && this.buffer.length && !this.commands.length) this.advance(now);
    if (now >= this.sharpenAt && !this.commands.length) this.pause();
    if (this.playing || this.busy || this.syncAt || this.asked) this.wake(false);
  }

  advance(now) {
    if (calm.matches) return this.advanceCalmly(now);
    const frame = this.buffer[0];
    // A long buffer means that frames come faster than they are shown.
    const hurry = frame.paced && this.bufferedSeconds() > 1.5 * this.lowSeconds ? 0.8 : 1;
    const gap = 1000 * frame.seconds * hurry;
    if (now < this.dueAt - 3) return;
    this.dueAt = Math.max(this.dueAt || 0, now - Math.min(gap, 17) / 2) + gap;
    this.show(this.buffer.shift());
    if (frame.ending) this.finish(frame.ending);
  }

  // For those who ask for less motion: the same pace, as a slow series of stills.
  advanceCalmly(now) {
    if (now < this.dueAt) return;
    let [frame, seconds] = [null, 0];
    while (this.buffer.length && seconds < CALM_SECONDS)
      seconds += (frame = this.buffer.shift()).seconds;
    this.dueAt = now + 1000 * Math.max(seconds, CALM_SECONDS);
    this.show({ ...frame, seconds: CALM_SECONDS });
    if (frame.ending) this.finish(frame.ending);
  }

  finish(ending) {
    this.pause();
    this.ending = ending;
  }

  // A crowded server asks for longer rests between requests, and so needs a deeper buffer.
  get lowSeconds() {
    return Math.max(LOW_BUFFER_SECONDS, 1.5 * this.rest);
  }

  bufferedSeconds() {
    return this.buffer.reduce((sum, frame) => sum + frame.seconds, 0);
  }

  show(frame) {
    this.frame = frame;
    this.step = frame.step;
    if (frame.step >= this.reached) [this.reached, this.reachedTime] = [frame.step, frame.time];
    const slot = Math.round(frame.time / this.stride) * this.stride;
    const rival = this.remembered.get(slot);
    if (!frame.sharp && (!rival || Math.abs(frame.time - slot) < Math.abs(rival.time - slot))) {
      this.remembered.set(slot, frame);
    }
    if (this.remembered.size > REMEMBERED_FRAMES) {
      this.stride *= 2;
      for (const epoch of this.remembered.keys())
        if (epoch % this.stride) this.remembered.delete(epoch);
    }
    this.view.showFrame(frame);
  }

  ask(now) {
    if (wire.clashed) this.syncSoon();
    wire.clashed = false;
    if (now < wire.quietUntil) return;
    if (this.asked && now - this.asked.at < RETRY_MS) return;
    this.unanswered = Boolean(this.asked);
    const last = this.buffer.at(-1);
    const low = this.bufferedSeconds() < this.lowSeconds && now >= this.restUntil;
    const hungry = this.playing && !last?.ending && low;
    const sync = this.syncAt !== null && now >= this.syncAt && !this.busy;
    if (
      !wire.send ||
      !(this.nudged || hungry || sync || this.goal || this.commands.length || this.asked)
    )
      return;
    const after = hungry && !this.goal ? (last?.step ?? this.step) : null;
    this.nudged = false;
    this.asked = { number: ++this.count, at: now, after, sync };
    const { client, reached, playing, speed, options, commands, goal } = this;
    const position = { at: this.step, reached, playing, speed };
    wire.send({
      client,
      number: this.count,
      ...this.has,
      ...position,
      options,
      commands,
      goal,
      after,
      sync,
    });
  }

  receive(reply) {
    this.refusal = reply.refusal;
    if (reply.refusal) return this.view.showState(); // the request is tried again in its own time
    if (reply.push)
      this.asked = null; // the page's rerun may have swallowed a request
    else if (reply.client !== this.client) return;
    else if (reply.number === this.asked?.number) {
      if (this.asked.sync) this.syncAt = null;
      this.asked = null;
    }
    this.unanswered = false;
    // A setting changed during play waits on the server to hear which step is on screen.
    this.nudged ||= Boolean(reply.push) && this.playing;
    this.canUndo = reply.undo;
    this.commands = this.commands.filter(({ id }) => !(id <= reply.done));
    const { has } = this;
    const inStep =
      has.scenery === reply.scenery && has.run === reply.run && ["", has.cue].includes(reply.cue);
    if (inStep) this.take(reply);
    else if (reply.scene?.scenery || (reply.scene && has.scenery === reply.scenery))
      this.adopt(reply);
    else this.aim({ step: this.step });
    this.wake(false);
  }

  adopt(reply) {
    const { scenery, run, cue, scene } = reply;
    this.has = { scenery, run, cue };
    Object.assign(this, {
      step: scene.step,
      reached: scene.reached,
      reachedTime: scene.reachedTime,
    });
    Object.assign(this, {
      speed: scene.speed,
      buffer: [],
      ending: null,
      sharpenAt: undefined,
      restUntil: 0,
    });
    this.forget();
    if (scene.scenery) this.view.showScenery(scene.scenery);
    if (scene.halt || scene.scenery?.untrainable) this.playing = false;
    if (!reply.push) this.syncSoon();
    this.goal = { step: scene.step, final: true, id: ++this.count };
    this.take({ ...reply, goal: this.goal.id });
  }

  take(reply) {
    this.progress = reply.progress ?? null;
    const { goal } = this;
    const wanted = goal && reply.goal === goal.id;
    const onTheWay =
      goal?.epoch !== undefined &&
      reply.still &&
      reply.goal &&
      Math.abs(reply.still.time - goal.epoch) < Math.abs(this.frame.time - goal.epoch);
    if (reply.still && (wanted || onTheWay)) {
      this.view.showCurves(reply.curves, !reply.still.sharp);
      this.show(reply.still);
      if (wanted) this.goal = null;
      if (wanted && goal.sharp) this.syncSoon();
      if (wanted && goal.final && !this.playing)
        this.sharpenAt = performance.now() + SHARPEN_AFTER_MS;
    }
    if (reply.frames && this.playing && !goal && reply.number >= this.freshFrom) this.queue(reply);
  }

  queue({ after, frames, seconds, speed, ending, curves, rest }) {
    Object.assign(this, { rest, restUntil: performance.now() + 1000 * rest });
    const end = this.buffer.at(-1)?.step ?? this.step;
    if (after > end) return;
    const fresh = frames.filter((frame) => frame.step > end);
    this.buffer.push(...fresh.map((frame) => ({ ...frame, seconds, paced: speed === "max" })));
    if (curves) this.view.showCurves(curves, true);
    if (ending && this.buffer.length) this.buffer.at(-1).ending = ending;
    else if (ending) this.finish(ending);
  }
}
