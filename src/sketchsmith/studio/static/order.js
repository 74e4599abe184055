// The files to take away, or in a shop that takes orders, the button that asks for the ring.

import { postForJson } from "./api.js";
import { byId } from "./dom.js";
import { offerDownload, offerUpload } from "./files.js";
import { recall, remember } from "./memory.js";
import { mountRequest } from "./request.js";
import { designFile } from "./rings.js";

export function mountOrder(designer, quote, catalogue) {
  const note = byId("note");
  note.value = recall("note") ?? "";
  note.addEventListener("input", () => remember("note", note.value));

  offerDownload(byId("pack"), "ring-order.zip", async () =>
    designFile("pack", (await quote.agreed()).design, { note: note.value }),
  );
  for (const button of byId("formats").children) {
    offerDownload(button, `ring.${button.value}`, async () => {
      const { design } = await ("casting" in button.dataset ? quote.agreed() : designer.settled());
      return designFile("export", design, { format: button.value });
    });
  }
  offerUpload(byId("open-design"), byId("design-file"), (file) =>
    designer.open(() => postForJson("api/ring/open", file)),
  );
  byId("repair").addEventListener("click", () => designer.repair());
  quote.addEventListener("change", () => {
    for (const button of document.querySelectorAll("[data-casting], #request"))
      button.disabled = !quote.canOrder;
  });

  if (catalogue.takes_orders) {
    for (const button of document.querySelectorAll("#pack, #formats :not([value=json])"))
      button.hidden = true;
    byId("more-summary").textContent = "Files and checks";
    byId("request-fields").append(note.parentElement);
    mountRequest(quote);
  }
}
