// The design in hand, and its history. Actions run one at a time, in the order they were asked for.

import { getJson, postForJson, retrying } from "./api.js";
import { insisting, notify } from "./notice.js";
import { designJson } from "./rings.js";

const LONGEST_HISTORY = 200;
const NEARBY = 0.3;
const ANYTHING = 1;
const TRIES = 3;
// The candidates take these over and keep their shapes.
const PERSONAL = ["metal", "size", "pad", "engraving"];

const newSeed = () => Math.floor(Math.random() * 2 ** 30);

/** Fires `change` when the state is replaced, `busy` when an action is asked for, and `idle` when none is left. */
export class Designer extends EventTarget {
  /** `ring` is as the server describes it. `ideas` says how to vary a design into the candidates. */
  state = null;
  #past = [];
  #future = [];
  #queue = [];
  #adjusting = null;
  #failure = null;

  get ring() {
    return this.state.ring;
  }
  get isBusy() {
    return this.#queue.length > 0;
  }
  get canUndo() {
    return this.#past.length > 0;
  }
  get canRedo() {
    return this.#future.length > 0;
  }

  /** Call `listener` now and after each change. */
  watch(listener) {
    this.addEventListener("change", listener);
    listener();
  }

  /** Keep `view` marked while the design is changing. */
  governs(view) {
    for (const type of ["busy", "idle"]) this.addEventListener(type, () => view.hold(this.isBusy));
    return view;
  }

  /** The ring, once every change that was asked for is made. It rejects if one could not be. */
  async settled() {
    while (this.isBusy) {
      await new Promise((resolve) => this.addEventListener("idle", resolve, { once: true }));
      if (this.#failure) throw this.#failure;
    }
    return this.ring;
  }

  /** Begin with the linked design. Only a link that the server refuses gives way to a new ring. */
  async start(share, settings) {
    const linked = () => getJson("api/ring/shared", { share });
    const fresh = () => postForJson("api/ring/new", null, settings);
    if (!share) return this.#arrive(await insisting(fresh));
    try {
      this.#arrive(await insisting(linked));
    } catch (refusal) {
      this.#arrive({ ...(await insisting(fresh)), notice: refusal.message });
    }
  }

  openLink(share) {
    this.open(() => getJson("api/ring/shared", { share }));
  }

  /** `describe` resolves to a ring as the server describes it. */
  open(describe) {
    this.#act(async () => this.#arrive(await describe()));
  }

  /** Changes that share a `gesture`, such as one drag, are undone together. `along` are further settings. */
  adjust(setting, value, gesture, along = {}) {
    this.#act(async () => {
      const before = this.#adjusting?.setting === setting ? this.#adjusting : null;
      // Always from the design before this control was touched, so that repairs do not pile up.
      const base = before?.base ?? this.ring.design;
      const ring = await designJson("edit", base, { ...along, [setting]: value, nearest: true });
      const isNewStep = !before || before.gesture !== gesture;
      const keepsShape = PERSONAL.includes(setting) && !ring.notice;
      if (keepsShape) this.#record({ ...this.state, ring }, isNewStep);
      else this.#revise(ring, isNewStep);
      this.#adjusting = { setting, base, gesture };
    }, setting);
  }

  repair() {
    this.#act(async () => this.#revise(await designJson("edit", this.ring.design, { nearest: true })));
  }

  /** `z` is the strand's height at even angles. A `strand` past the last is a new one. */
  redraw(strand, z) {
    this.#act(async () => this.#revise(await designJson("redraw", this.ring.design, { strand, z })));
  }

  toggleLock(index) {
    this.#act(async () => {
      const { design } = this.ring;
      const strand = design.strands.flatMap(({ locked }, at) => (locked !== (at === index) ? [at] : []));
      this.#revise(await designJson("lock", design, { strand }));
    });
  }

  shuffle() {
    this.open(() => designJson("vary", this.ring.design, { seed: newSeed(), amount: ANYTHING }));
  }

  moreLikeThis() {
    this.#act(() => this.#arrive({ ...this.ring, notice: "" }, NEARBY));
  }

  choose(ring) {
    this.#act(() => this.#record({ ...this.state, ring }));
  }

  undo() {
    this.#act(() => this.#travel(this.#past, this.#future));
  }
  redo() {
    this.#act(() => this.#travel(this.#future, this.#past));
  }

  #arrive(ring, amount = ANYTHING) {
    this.#record({ ring, ideas: { design: ring.design, seed: newSeed(), amount } });
  }

  #revise(ring, isNewStep) {
    this.#record({ ring, ideas: { ...this.state.ideas, design: ring.design } }, isNewStep);
  }

  #record(state, isNewStep = true) {
    if (isNewStep && this.state) this.#past = [...this.#past, this.state].slice(-LONGEST_HISTORY);
    this.#future = [];
    this.#enter(state);
    if (!this.#failure) notify(state.ring.notice);
  }

  #travel(from, to) {
    if (!from.length) return;
    to.push(this.state);
    this.#enter(from.pop());
  }

  #enter(state) {
    this.state = state;
    this.#adjusting = null;
    this.dispatchEvent(new Event("change"));
  }

  /** An action takes the place of one with the same `key` that is still waiting. */
  async #act(action, key) {
    const queue = this.#queue;
    if (key && queue.length > 1 && queue.at(-1).key === key) queue.pop();
    if (queue.push({ action, key }) > 1) return;
    this.#failure = null;
    notify("");
    this.dispatchEvent(new Event("busy"));
    for (; queue.length; queue.shift()) {
      try {
        await retrying(queue[0].action, { tries: TRIES });
      } catch (error) {
        const isSuperseded = queue[0].key && queue[0].key === queue[1]?.key;
        if (!isSuperseded) notify((this.#failure = error).message);
      }
    }
    this.dispatchEvent(new Event("idle"));
  }
}
