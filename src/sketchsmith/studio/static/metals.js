// A row of swatches that sets the design's metal.

import { element } from "./dom.js";

const SYMBOLS = { silver: "Ag", platinum: "Pt" };

/** `field` holds a `.swatches` to fill, and a `.reading` for the metal's name. */
export function mountMetals(field, designer, { metals }) {
  const radios = Object.entries(metals).map(([name, { label, colour }]) => {
    const radio = element("input", { type: "radio", name: field.id, value: name, "aria-label": label });
    const mark = label.match(/^\d+k/)?.[0] ?? SYMBOLS[name] ?? label.slice(0, 2);
    const disc = element("span", { "aria-hidden": true }, mark);
    disc.style.setProperty("--metal", `color(srgb-linear ${colour.map((share) => 0.78 * share).join(" ")})`);
    field.querySelector(".swatches").append(element("label", { title: label }, radio, disc));
    radio.addEventListener("input", () => designer.adjust("metal", name, Symbol()));
    return radio;
  });

  function show() {
    const { metal } = designer.ring.design;
    field.querySelector(".reading").textContent = metals[metal]?.label ?? metal;
    for (const radio of radios) radio.checked = radio.value === metal;
  }
  designer.addEventListener("idle", show);
  show();
}
