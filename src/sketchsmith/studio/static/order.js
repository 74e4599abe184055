// Weight, price and castability, and the files to take away.

import { designFile, designJson } from "./api.js";
import { byId, capitalised, element } from "./dom.js";
import { offerDownload, offerUpload } from "./files.js";
import { whenSettled } from "./latest.js";

const PAUSE_MS = 200;

export function mountOrder(designer) {
  let checked = null;
  const check = whenSettled(PAUSE_MS, async (isStale) => {
    const { design } = designer.ring;
    const report = await designJson("check", design);
    if (isStale()) return;
    checked = design;
    showReport(report);
  });

  function refresh() {
    byId("quote").ariaBusy = designer.ring.design !== checked;
    check();
  }

  offerDownload(byId("pack"), "ring-order.zip", () =>
    designFile("pack", designer.ring.design, { note: byId("note").value }),
  );
  for (const button of byId("formats").children) {
    offerDownload(button, `ring.${button.value}`, () =>
      designFile("export", designer.ring.design, { format: button.value }),
    );
  }
  offerUpload(byId("open-design"), byId("design-file"), (file) => designer.openFile(file));
  byId("repair").addEventListener("click", () => designer.repair());
  designer.addEventListener("change", refresh);
  refresh();
}

function showReport({ price, currency, weight, metal, castable, findings }) {
  const twoPlaces = (amount) =>
    amount.toLocaleString(undefined, { minimumFractionDigits: 2, maximumFractionDigits: 2 });
  const failures = findings.filter(({ passed }) => !passed).map(({ name, detail }) => `${name}: ${detail}`);
  byId("price").textContent = price === null ? "Price on request" : `${twoPlaces(price)} ${currency}`;
  byId("weight").textContent = `${twoPlaces(weight)} g`;
  byId("castable").textContent = castable
    ? `✓ Ready to cast · ${metal}`
    : `Cannot be cast (${failures.join("; ")})`;
  byId("castable").dataset.passed = castable;
  byId("findings").replaceChildren(
    ...findings.flatMap(({ name, passed, detail }) => [
      element("dt", {}, `${passed ? "✓" : "✗"} ${capitalised(name)}`),
      element("dd", {}, detail),
    ]),
  );
  byId("repair").hidden = castable;
  for (const button of document.querySelectorAll("#pack, #formats :not([value=glb], [value=json])")) {
    button.disabled = !castable;
  }
  byId("quote").ariaBusy = false;
}
