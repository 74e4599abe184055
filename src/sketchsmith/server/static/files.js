// Files into the page and out of it.

import { element } from "./dom.js";
import { reporting } from "./notice.js";

const DOWNLOAD_GRACE_MS = 60_000;

export function showPicture(image, blob) {
  const old = image.src;
  image.src = URL.createObjectURL(blob);
  URL.revokeObjectURL(old);
}

export const pngFromBase64 = (text) =>
  new Blob([Uint8Array.from(atob(text), (byte) => byte.charCodeAt(0))], { type: "image/png" });

/** Run `task` on a click, and ignore further clicks until it has ended. */
export function onPress(button, task) {
  const attempt = reporting(task);
  button.addEventListener("click", async () => {
    if (button.ariaBusy === "true") return;
    button.ariaBusy = "true";
    await attempt();
    button.ariaBusy = "false";
  });
}

/** Make `button` download the blob that `fetchFile` resolves to. `name` may be a function that gives it. */
export function offerDownload(button, name, fetchFile) {
  onPress(button, async () => {
    const href = URL.createObjectURL(await fetchFile());
    element("a", { href, download: name.call?.() ?? name }).click();
    setTimeout(() => URL.revokeObjectURL(href), DOWNLOAD_GRACE_MS);
  });
}

export function offerUpload(button, input, receive) {
  button.addEventListener("click", () => input.click());
  input.addEventListener("change", () => {
    const [file] = input.files;
    input.value = ""; // So that the same file can be chosen again.
    if (file) receive(file);
  });
}
