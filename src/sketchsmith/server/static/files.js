// Files into the page and out of it.

import { element } from "./dom.js";
import { reporting } from "./notice.js";

const DOWNLOAD_GRACE_MS = 60_000;

export function showPicture(image, blob) {
  const old = image.src;
  image.src = URL.createObjectURL(blob);
  URL.revokeObjectURL(old);
}

/** Make `button` download the blob that `fetchFile` resolves to. */
export function offerDownload(button, name, fetchFile) {
  button.addEventListener(
    "click",
    reporting(async () => {
      if (button.ariaBusy === "true") return;
      button.ariaBusy = "true";
      try {
        const href = URL.createObjectURL(await fetchFile());
        element("a", { href, download: name }).click();
        setTimeout(() => URL.revokeObjectURL(href), DOWNLOAD_GRACE_MS);
      } finally {
        button.ariaBusy = "false";
      }
    }),
  );
}

export function offerUpload(button, input, receive) {
  button.addEventListener("click", () => input.click());
  input.addEventListener("change", () => {
    const [file] = input.files;
    input.value = ""; // So that the same file can be chosen again.
    if (file) receive(file);
  });
}
