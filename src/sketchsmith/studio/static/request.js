// Asking the jeweller for a ring. The form shows the very design and price that it sends.

import { postForJson, retrying } from "./api.js";
import { byId, element } from "./dom.js";
import { onPress, showPicture } from "./files.js";
import { priceOf } from "./quote.js";
import { designFile } from "./rings.js";
import { View } from "./view.js";

const PRICE_CHANGED = 409;

export function mountRequest(quote) {
  const [dialog, form] = [byId("request-dialog"), byId("request-form")];
  const picture = new View(byId("request-frame"), async (design) =>
    showPicture(byId("request-picture"), await designFile("render", design, { format: "jpeg" })),
  );
  let agreed = null;

  async function showRing() {
    agreed = await quote.agreed();
    const { design, report } = agreed;
    const { Size, Metal, Weight } = report.rows;
    const rows = { Metal, Size, Weight, Engraving: design.engraving, Price: priceOf(report) };
    picture.want(design);
    byId("request-summary").replaceChildren(
      ...Object.entries(rows).flatMap(([name, text]) =>
        text ? [element("dt", {}, name), element("dd", {}, text)] : [],
      ),
    );
  }

  async function send() {
    const customer = Object.fromEntries(new FormData(form));
    const body = JSON.stringify({ design: agreed.design, price: agreed.report.price, customer });
    // The server takes a repeat for the same order, so trying again is safe.
    const { reference, repeat } = await retrying(() => postForJson("api/orders", body), { tries: 3 });
    byId("reference").textContent = reference;
    byId("request-repeat").hidden = !repeat;
    form.hidden = true;
    byId("request-receipt").hidden = false;
    if (!dialog.open) dialog.showModal();
    byId("request-receipt").focus();
  }

  byId("request").hidden = false;
  onPress(byId("request"), async () => {
    await showRing();
    form.hidden = false;
    byId("request-receipt").hidden = true;
    byId("request-error").textContent = "";
    dialog.showModal();
  });
  form.addEventListener("submit", async (event) => {
    event.preventDefault();
    byId("request-send").disabled = true;
    byId("request-error").textContent = "";
    try {
      await send();
    } catch (error) {
      byId("request-error").textContent = error.message;
      if (error.status === PRICE_CHANGED) {
        quote.reload();
        await showRing().catch(() => dialog.close());
      } else if (!dialog.open) dialog.showModal();
    }
    byId("request-send").disabled = false;
  });
  for (const button of dialog.querySelectorAll(".close"))
    button.addEventListener("click", () => dialog.close());
}
