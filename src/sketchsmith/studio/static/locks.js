// A button for each strand, showing its curve unrolled.

import { byId, element } from "./dom.js";

const PADLOCK = {
  true: "M1 6.5h10V13H1zM3 6.5V4a3 3 0 0 1 6 0v2.5",
  false: "M1 6.5h10V13H1zM3 6.5V4a3 3 0 0 1 5.8-1.2",
};

export function mountLocks(designer) {
  const row = byId("locks");

  function show() {
    const { design, heights } = designer.ring;
    // Buttons are kept, not remade, so that the keyboard's focus stays put.
    while (row.children.length > heights.length) row.lastChild.remove();
    for (let index = row.children.length; index < heights.length; index++) {
      row.append(element("button", { "aria-label": `Lock strand ${index + 1}` }));
      row.lastChild.addEventListener("click", () => designer.toggleLock(index));
    }
    design.strands.forEach(({ locked }, index) => {
      const levels = heights[index].map((z) => z / design.height);
      const curve = `M${levels.map((level, at) => `${at / (levels.length - 1)} ${1 - level}`).join("L")}`;
      row.children[index].ariaPressed = locked;
      row.children[index].replaceChildren(
        icon({ class: "profile", viewBox: "0 0 1 1", preserveAspectRatio: "none" }, curve),
        icon({ class: "padlock", viewBox: "0 0 12 14" }, PADLOCK[locked]),
      );
    });
  }

  designer.watch(show);
}

const icon = (attributes, d) =>
  element("svg", { ...attributes, "aria-hidden": true }, element("path", { d }));
