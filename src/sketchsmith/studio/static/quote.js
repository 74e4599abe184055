// Weight, price and castability, and the wait that keeps an order to the ring on the screen.

import { byId, capitalised, element } from "./dom.js";
import { designJson, unlocked } from "./rings.js";
import { View } from "./view.js";

const PAUSE_MS = 200;

export const priceOf = ({ rows }) => rows.Price ?? "Price on request";

/** Fires `change` when `canOrder` may have changed. */
export class Quote extends EventTarget {
  #designer;
  #stage;
  #view;
  #report = null;

  /** `stage` has the `view` of the ring that is in sight, and fires `change`. */
  constructor(designer, stage) {
    super();
    this.#designer = designer;
    this.#stage = stage;
    this.#view = new View(byId("quote"), async (design, isStale) => {
      const report = await designJson("check", design);
      if (!isStale()) showReport((this.#report = report));
    });
    designer.governs(this.#view).addEventListener("change", () => {
      if (this.#view.hasFailed) showReport((this.#report = null));
    });
    for (const source of [this.#view, stage])
      source.addEventListener("change", () => this.dispatchEvent(new Event("change")));
    designer.watch(() => this.#view.want(unlocked(designer.ring.design), this.#report ? PAUSE_MS : 0));
  }

  get canOrder() {
    return Boolean(this.#report?.castable) && !this.#stage.view.hasFailed;
  }

  reload() {
    this.#view.reload();
  }

  /** The design and its report, once the picture and the price on the screen are both its own. */
  async agreed() {
    for (;;) {
      const { design } = await this.#designer.settled();
      const views = [this.#view, this.#stage.view];
      if (views.some((view) => view.hasFailed))
        throw new Error("The ring on the screen is out of date. Try again.");
      if (views.every((view) => view.isCurrent)) return { design, report: this.#report };
      if (!this.#designer.isBusy)
        await new Promise((resolve) => this.addEventListener("change", resolve, { once: true }));
    }
  }
}

function showReport(report) {
  const { rows = {}, castable, findings = [] } = report ?? {};
  const failures = findings.filter(({ passed }) => !passed).map(({ name, detail }) => `${name}: ${detail}`);
  const verdict = castable ? `✓ Ready to cast · ${rows.Metal}` : `Cannot be made (${failures.join("; ")})`;
  byId("price").textContent = report ? priceOf(report) : "No price yet";
  byId("weight").textContent = rows.Weight ?? "";
  byId("castable").textContent = report ? verdict : "This ring could not be weighed.";
  byId("castable").dataset.passed = Boolean(castable);
  byId("findings").replaceChildren(
    ...findings.flatMap(({ name, passed, detail }) => [
      element("dt", {}, `${passed ? "✓" : "✗"} ${capitalised(name)}`),
      element("dd", {}, detail),
    ]),
  );
  byId("repair").hidden = castable !== false;
}
