// The address always holds the design, after the #, which browsers keep out of servers' logs.

import { byId } from "./dom.js";
import { onPress } from "./files.js";
import { notify } from "./notice.js";

const PAUSE_MS = 300; // Safari refuses more frequent changes of address.

export const linkedShare = () => new URLSearchParams(location.hash.slice(1)).get("ring");

export function mountSharing(designer) {
  const field = byId("share-link");
  const link = () => new URL(`#ring=${designer.ring.share}`, location.href).href;
  let [timer, updatedAt] = [null, -Infinity];

  function updateAddress() {
    updatedAt = performance.now();
    history.replaceState(null, "", link());
  }

  designer.watch(() => {
    field.hidden = true;
    clearTimeout(timer);
    timer = setTimeout(updateAddress, updatedAt + PAUSE_MS - performance.now());
  });
  addEventListener("hashchange", () => linkedShare() && designer.openLink(linkedShare()));
  onPress(byId("share"), async () => {
    await designer.settled();
    field.hidden = false;
    field.value = link();
    field.select();
    try {
      await navigator.clipboard.writeText(field.value);
      notify("The link is copied. It holds the whole design.", { briefly: true });
    } catch {
      // There is no clipboard on a plain HTTP address, as on a shop's own network.
      notify("Copy the selected link. It holds the whole design.");
    }
  });
}
