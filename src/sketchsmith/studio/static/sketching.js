// The Draw tab: the shared drawing workspace, and the way from a drawing to a design.

import { postForJson, request } from "./api.js";
import { byId, element } from "./dom.js";
import { mountDrawing } from "./drawing.js";
import { onPress } from "./files.js";
import { mountMetals } from "./metals.js";
import { PAD_SIDE } from "./pad.js";
import { designFile } from "./rings.js";

const PEN_WIDTH = 20;

/** The pad gets only the ring's ink, so that pen and eraser work on any photo, and the pen takes its width. */
const cleaned = (body) =>
  request("api/drawing/clean", { body, query: { pixels: PAD_SIDE } }, async (answer) => {
    byId("pen-width").value = answer.headers.get("X-Line-Width");
    return { sheet: await answer.blob() };
  });

export async function mountSketching(designer, catalogue) {
  byId("pen-width").value = PEN_WIDTH;
  byId("ink").hidden = true; // The metal is a setting, whatever the ink.
  byId("pad-sheet").append(byId("fit-lines"));
  byId("direction").append(byId("draw-metal"));
  byId("save-result").before(byId("fitting"));
  byId("save-result").className = "";
  const { pad, setCondition, conditions } = await mountDrawing({ prepare: cleaned, setElsewhere: ["metal"] });

  mountMetals(byId("draw-metal"), designer, catalogue);
  const [fewest, most] = catalogue.ranges.strands;
  for (let count = fewest; count <= most; count++) byId("fit-strands").append(new Option(count));

  /** The last fit, which is shown for as long as the drawing and the design's shape are its own. */
  let fitted = null;
  function showFit() {
    const isShown =
      fitted?.revision === pad.revision &&
      JSON.stringify(fitted.design.strands) === JSON.stringify(designer.ring.design.strands);
    byId("fit-lines").toggleAttribute("hidden", !isShown);
    byId("fit-result").hidden = !isShown;
    byId("make-ring").disabled = pad.isBlank;
    byId("make-ring").className = isShown ? "" : "primary";
  }

  onPress(byId("make-ring"), async () => {
    const [revision, picture] = [pad.revision, await pad.picture()];
    const hints = { strands: byId("fit-strands").value || null, tilt: byId("fit-tilt").value || null };
    designer.open(async () => {
      const { size, design } = designer.ring;
      const ring = await postForJson("api/ring/fit", picture, { ...hints, size, metal: design.metal });
      const count = ring.lines.length;
      fitted = { revision, design: ring.design };
      byId("fit-lines").replaceChildren(
        ...ring.lines.map((line) => element("path", { d: `M${line.join("L")}Z` })),
      );
      byId("fit-summary").textContent =
        `${count} strand${count > 1 ? "s" : ""}, a ${Math.round(100 * ring.overlap)}% match with your drawing.`;
      return ring;
    });
    await designer.settled();
    byId("to-design").focus({ preventScroll: true });
    byId("to-design").scrollIntoView({ block: "nearest" });
  });
  byId("to-design").addEventListener("click", () =>
    document.querySelector("[name=workspace][value=design]").click(),
  );
  byId("from-design").hidden = false;
  onPress(byId("from-design"), async () => {
    const { design } = await designer.settled();
    pad.newSheet(await createImageBitmap(await designFile("sketch", design, { pixels: PAD_SIDE })));
  });
  pad.addEventListener("change", showFit);
  designer.watch(() => {
    const { metal } = designer.ring.design;
    setCondition("metal", conditions.metal.choices.includes(metal) ? metal : catalogue.metals[metal]?.look);
    showFit();
  });
}
