// The design in hand, and its history. Actions run one at a time, in the order they were asked for.

import { designJson, getJson, request } from "./api.js";
import { notify, reporting } from "./notice.js";

const LONGEST_HISTORY = 200;
const NEARBY = 0.3;
const ANYTHING = 1;

const newSeed = () => Math.floor(Math.random() * 2 ** 30);

/** Fires `change` when the state is replaced, and `idle` when no action is left. */
export class Designer extends EventTarget {
  /** `ring` is as the server describes it. `ideas` says how to vary a design into the candidates. */
  state = null;
  #past = [];
  #future = [];
  #queue = [];
  #adjusting = null;

  get ring() {
    return this.state.ring;
  }
  get canUndo() {
    return this.#past.length > 0;
  }
  get canRedo() {
    return this.#future.length > 0;
  }

  /** Begin with the linked design, or with a new one if there is none or it cannot be opened. */
  start(share, settings) {
    if (share) this.openLink(share);
    this.#enqueue(async () => {
      if (!this.state) this.#arrive(await (await request("api/ring/new", { query: settings })).json());
    });
  }

  openLink(share) {
    this.#act(async () => this.#arrive(await getJson("api/ring/shared", { share })));
  }

  openFile(body) {
    this.#act(async () => this.#arrive(await (await request("api/ring/open", { body })).json()));
  }

  /** Changes that share a `gesture`, such as one drag, are undone together. */
  adjust(setting, value, gesture) {
    this.#act(async () => {
      const before = this.#adjusting?.setting === setting ? this.#adjusting : null;
      // Always from the design before this control was touched, so that repairs do not pile up.
      const base = before?.base ?? this.ring.design;
      this.#revise(await designJson("edit", base, { [setting]: value }), before?.gesture !== gesture);
      this.#adjusting = { setting, base, gesture };
    }, setting);
  }

  repair() {
    this.#act(async () => this.#revise(await designJson("edit", this.ring.design)));
  }

  toggleLock(index) {
    this.#act(async () => {
      const { design } = this.ring;
      const strand = design.strands.flatMap(({ locked }, at) => (locked !== (at === index) ? [at] : []));
      this.#revise(await designJson("lock", design, { strand }));
    });
  }

  shuffle() {
    this.#act(async () => {
      this.#arrive(await designJson("vary", this.ring.design, { seed: newSeed(), amount: ANYTHING }));
    });
  }

  moreLikeThis() {
    this.#act(() => this.#arrive(this.ring, NEARBY));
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
    if (ring.notice) notify(ring.notice);
  }

  #revise(ring, isNewStep) {
    this.#record({ ring, ideas: { ...this.state.ideas, design: ring.design } }, isNewStep);
  }

  #record(state, isNewStep = true) {
    if (isNewStep && this.state) this.#past = [...this.#past, this.state].slice(-LONGEST_HISTORY);
    this.#future = [];
    this.#enter(state);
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

  #act(action, key) {
    this.#enqueue(() => {
      notify("");
      return action();
    }, key);
  }

  /** An action takes the place of one with the same `key` that is still waiting. */
  async #enqueue(action, key) {
    const queue = this.#queue;
    if (key && queue.length > 1 && queue.at(-1).key === key) queue.pop();
    if (queue.push({ action, key }) > 1) return;
    for (; queue.length; queue.shift()) await reporting(queue[0].action)();
    this.dispatchEvent(new Event("idle"));
  }
}
