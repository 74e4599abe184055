// The one place where the page speaks up. A message stays until it is dismissed, or its cause is gone.

import { retrying } from "./api.js";
import { byId } from "./dom.js";

const BRIEF_MS = 4000;

/** Pairs of a pattern in the server's words, and what this page calls the same thing. */
export const wording = [];

let expiry;
let speaker;

export function notify(message, { briefly = false, from } = {}) {
  clearTimeout(expiry);
  if (briefly) expiry = setTimeout(notify, BRIEF_MS, "");
  speaker = from;
  byId("notice").hidden = !message;
  byId("notice-text").textContent = wording.reduce((text, pair) => text.replace(...pair), message);
}

export function retract(from) {
  if (speaker === from) notify("");
}

/** For what a visitor asks for. It clears the last message, and shows any error of `task`. */
export const reporting =
  (task) =>
  async (...values) => {
    notify("");
    try {
      await task(...values);
    } catch (error) {
      if (error.name !== "AbortError") notify(error.message);
    }
  };

/** For what the page cannot start without. */
export async function insisting(call) {
  const onFailure = ({ message }) => notify(`${message} Trying again…`, { from: call });
  const result = await retrying(call, { onFailure });
  retract(call);
  return result;
}

byId("notice-close").addEventListener("click", () => notify(""));
