// The grid of candidates, with shuffle, more like this, undo and redo.

import { byId, element } from "./dom.js";
import { showPicture } from "./files.js";
import { designFile, designJson } from "./rings.js";
import { View } from "./view.js";

const COUNT = 6;
const PAUSE_MS = 500; // Six renders would hold up the preview of the next adjustment.
const THUMBNAIL = { pixels: 256, format: "jpeg" };

export function mountIdeas(designer) {
  const cells = Array.from({ length: COUNT }, (_, index) => {
    const image = element("img", { alt: `Design ${index + 1}`, draggable: false });
    const cell = { image, button: element("button", { "aria-label": image.alt }, image) };
    cell.button.addEventListener("click", () => designer.choose(cell.ring));
    return cell;
  });
  byId("candidates").append(...cells.map((cell) => cell.button));

  function wanted() {
    const { ring, ideas } = designer.state;
    const { metal, pad, engraving } = ring.design;
    return { ...ideas, personal: { metal, size: ring.size, pad, engraving } };
  }

  const grid = new View(byId("candidates"), async (subject, isStale) => {
    for (const [index, cell] of cells.entries()) {
      const ring = await candidate(subject, index);
      if (isStale()) return;
      const picture = await designFile("render", ring.design, THUMBNAIL);
      if (isStale()) return;
      Object.assign(cell, { ring, subject: JSON.stringify(subject) });
      showPicture(cell.image, picture);
      showCells();
    }
  });

  async function candidate({ design, seed, amount, personal }, index) {
    try {
      const varied = await designJson("vary", design, { seed: seed + index, amount });
      return await designJson("edit", varied.design, personal);
    } catch (error) {
      if (error.mayPass) throw error;
      // Near the limits of what can be cast a variation may fail, and the design itself then stands in.
      return { ...designer.ring, notice: "" };
    }
  }

  // A candidate for earlier settings would undo the change, so it cannot be chosen.
  function showCells() {
    const subject = JSON.stringify(wanted());
    for (const cell of cells) {
      cell.button.ariaPressed = cell.ring?.share === designer.ring.share;
      cell.button.disabled = designer.isBusy || cell.subject !== subject;
    }
  }

  let seed = null;
  designer.watch(() => {
    const { ring, ideas } = designer.state;
    byId("undo").disabled = !designer.canUndo;
    byId("redo").disabled = !designer.canRedo;
    byId("shuffle").disabled = byId("more").disabled = ring.design.strands.every((strand) => strand.locked);
    grid.want(wanted(), ideas.seed === seed ? PAUSE_MS : 0);
    seed = ideas.seed;
    showCells();
  });
  for (const type of ["busy", "idle"]) designer.addEventListener(type, showCells);
  byId("shuffle").addEventListener("click", () => designer.shuffle());
  byId("more").addEventListener("click", () => designer.moreLikeThis());
  byId("undo").addEventListener("click", () => designer.undo());
  byId("redo").addEventListener("click", () => designer.redo());
}
