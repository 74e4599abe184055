// A part of the page that shows something which the server works out, such as a picture or a price.

import { pauseAfter } from "./api.js";
import { notify, retract } from "./notice.js";

/**
 * It knows which subject it shows, and marks its `area` for as long as another is wanted.
 *
 * `load(subject, isStale)` fetches and shows a subject. Loads never overlap, so a slow answer cannot land
 * after a newer one, and a drag cannot flood the server. A failed one is tried again. Fires `change`.
 */
export class View extends EventTarget {
  #area;
  #load;
  #wanted = null;
  #shown = null;
  #timer;
  #failures = 0;
  #isLoading = false;
  #isDue = false;
  #isHeld = false;

  constructor(area, load) {
    super();
    this.#area = area;
    this.#load = load;
  }

  get isCurrent() {
    return this.#wanted === this.#shown && !this.#isHeld;
  }
  get hasFailed() {
    return this.#failures > 0;
  }

  /** `subject` is plain data. `pauseMs` is for work that is worth doing only once the visitor rests. */
  want(subject, pauseMs = 0) {
    const wanted = JSON.stringify(subject);
    if (wanted === this.#wanted && !this.hasFailed) return;
    this.#wanted = wanted;
    this.#schedule(pauseMs);
  }

  /** Load the same subject again, since the answer may have changed. */
  reload() {
    this.#shown = null;
    this.#schedule(0);
  }

  /** Mark it while its next subject is not yet known. */
  hold(isHeld) {
    this.#isHeld = isHeld;
    this.#mark();
  }

  #schedule(pauseMs) {
    clearTimeout(this.#timer);
    this.#isDue = false;
    if (pauseMs) this.#timer = setTimeout(() => this.#run(), pauseMs);
    else this.#run();
    this.#mark();
  }

  async #run() {
    this.#isDue = true;
    if (this.#isLoading || this.#wanted === null) return;
    this.#isLoading = true;
    while (this.#isDue) {
      this.#isDue = false;
      const subject = this.#wanted;
      try {
        if (subject !== this.#shown) {
          this.#shown = null;
          let isCutShort = false;
          await this.#load(JSON.parse(subject), () => (isCutShort ||= subject !== this.#wanted));
          if (!isCutShort) this.#shown = subject;
        }
        this.#failures = 0;
        retract(this);
      } catch (error) {
        if (subject !== this.#wanted) continue;
        notify(error.message + (error.mayPass ? " Trying again…" : ""), { from: this });
        if (error.mayPass) this.#timer = setTimeout(() => this.#run(), pauseAfter(this.#failures));
        this.#failures++;
      }
      this.#mark();
    }
    this.#isLoading = false;
  }

  #mark() {
    this.#area.setAttribute("aria-busy", !this.isCurrent);
    this.#area.dataset.view = this.hasFailed ? "failed" : this.isCurrent ? "current" : "stale";
    this.dispatchEvent(new Event("change"));
  }
}
