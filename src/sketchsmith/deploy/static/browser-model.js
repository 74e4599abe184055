// A model in this browser, with the calls of one on a server. A worker runs it, so the pen never waits.

import { byId } from "./dom.js";

const worker = new Worker(new URL("model-worker.js", import.meta.url), { type: "module" });
const waiting = new Map();
let calls = 0;
let breakdown;
let description;

worker.addEventListener("message", ({ data: { call, result, reason, mayPass } }) => {
  const { resolve, reject } = waiting.get(call);
  waiting.delete(call);
  if (reason) reject(Object.assign(new Error(reason), { mayPass }));
  else resolve(result);
});
worker.addEventListener("error", () => {
  breakdown = new Error("The model could not be started in this browser. Reload the page to try again.");
  for (const { reject } of waiting.values()) reject(breakdown);
});

function ask(job, ...values) {
  if (breakdown) return Promise.reject(breakdown);
  const { promise, ...ends } = Promise.withResolvers();
  waiting.set(++calls, ends);
  worker.postMessage({ call: calls, job, values });
  return promise;
}

async function describe() {
  const hint = byId("result-hint");
  description = await ask("describe");
  // The visitor can begin to draw meanwhile. A failure is shown when the first picture is wanted.
  const usual = hint.textContent;
  hint.textContent = "Loading the model…";
  const restore = () => (hint.textContent = usual);
  ask("load", description.directions[0]).then(restore, restore);
  return description;
}

export const browserModel = {
  describe,
  translate: (file, settings) => ask("translate", file, description.directions[+settings.reverse], settings),
  thumbnail: (file, size) => ask("thumbnail", file, size, description.limits.pixels),
};
