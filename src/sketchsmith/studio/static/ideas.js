// The grid of candidates, with shuffle, more like this, undo and redo.

import { designFile, designJson } from "./api.js";
import { byId, element } from "./dom.js";
import { showPicture } from "./files.js";
import { whenSettled } from "./latest.js";

const COUNT = 6;
const PAUSE_MS = 500; // Six renders would hold up the preview of the next adjustment.
const THUMBNAIL = { pixels: 256, format: "jpeg" };

export function mountIdeas(designer) {
  const cells = Array.from({ length: COUNT }, (_, index) => {
    const image = element("img", { alt: `Design ${index + 1}`, draggable: false });
    const cell = { image, button: element("button", { "aria-label": image.alt }, image), ring: null };
    cell.button.addEventListener("click", () => designer.choose(cell.ring));
    return cell;
  });
  byId("candidates").append(...cells.map((cell) => cell.button));

  const fill = whenSettled(PAUSE_MS, async (isStale) => {
    const { design, seed, amount } = designer.state.ideas;
    for (const [index, cell] of cells.entries()) {
      // Near the limits of what can be cast a variation may fail, and the design itself then stands in.
      const ring = await designJson("vary", design, { seed: seed + index, amount }).catch(() =>
        designJson("open", design),
      );
      if (isStale()) return;
      const picture = await designFile("render", ring.design, THUMBNAIL);
      if (isStale()) return;
      cell.ring = ring;
      cell.button.disabled = false;
      cell.button.ariaPressed = false;
      showPicture(cell.image, picture);
    }
  });

  let shownIdeas = null;
  function show() {
    const { ring, ideas } = designer.state;
    byId("undo").disabled = !designer.canUndo;
    byId("redo").disabled = !designer.canRedo;
    byId("shuffle").disabled = byId("more").disabled = ring.design.strands.every((strand) => strand.locked);
    for (const cell of cells) {
      cell.button.ariaPressed = cell.ring === ring;
      cell.button.disabled ||= ideas !== shownIdeas; // It would bring back the old size or metal.
    }
    if (ideas !== shownIdeas) fill({ now: ideas.seed !== shownIdeas?.seed });
    shownIdeas = ideas;
  }

  byId("shuffle").addEventListener("click", () => designer.shuffle());
  byId("more").addEventListener("click", () => designer.moreLikeThis());
  byId("undo").addEventListener("click", () => designer.undo());
  byId("redo").addEventListener("click", () => designer.redo());
  designer.addEventListener("change", show);
  show();
}
