// The one place where the page speaks up. A message stays until it is dismissed or the visitor moves on.

import { byId } from "./dom.js";

const BRIEF_MS = 4000;

let expiry;

export function notify(message, { briefly = false } = {}) {
  clearTimeout(expiry);
  if (briefly) expiry = setTimeout(notify, BRIEF_MS, "");
  byId("notice").hidden = !message;
  byId("notice-text").textContent = message;
}

/** `task`, with any error shown to the visitor. */
export const reporting =
  (task) =>
  async (...values) => {
    try {
      await task(...values);
    } catch (error) {
      if (error.name !== "AbortError") notify(error.message);
    }
  };

byId("notice-close").addEventListener("click", () => notify(""));
