// The controls for pattern, size, shape and engraving.

import { byId } from "./dom.js";
import { recall, remember } from "./memory.js";

const millimetres = (length) => `${+length.toFixed(2)} mm`;
const SLIDERS = { strands: String, points: String, repeats: String, height: millimetres, wire: millimetres };

export function showReading(name, text) {
  byId(`${name}-reading`).textContent = byId(name).ariaValueText = text;
}

export function mountSettings(designer, catalogue) {
  let gesture = 0;
  function bind(setting, control = byId(setting)) {
    control.addEventListener("input", () => {
      const value = control.type === "checkbox" ? control.checked : control.value;
      // Each pattern looks best with its own strands, height and wire.
      designer.adjust(
        setting,
        value,
        gesture,
        setting === "pattern" ? catalogue.patterns[value].settings : {},
      );
    });
    control.addEventListener("change", () => gesture++);
  }

  for (const name of [...Object.keys(SLIDERS), "pattern", "size", "engraving"]) bind(name);
  bind("pad", byId("hallmark-pad"));
  const patterns = Object.entries(catalogue.patterns);
  byId("pattern").append(...patterns.map(([name, { label }]) => new Option(label, name)));
  byId("pattern-field").hidden = patterns.length < 2;
  byId("engraving").hidden = !catalogue.engraves;

  const system = byId("size-system");
  system.append(...Object.keys(catalogue.sizes).map((name) => new Option(name)));
  system.addEventListener("change", () => {
    remember("size system", { system: system.value, size: designer.ring.size });
    showSize(designer.ring, catalogue);
  });

  function showReadings() {
    for (const [name, describe] of Object.entries(SLIDERS)) {
      const slider = designer.ring.sliders[name];
      byId(name).parentElement.hidden = !slider;
      if (slider) showReading(name, describe(slider.value));
    }
  }

  // Only when no action is left: an earlier answer must not pull a control from under the hand.
  function placeControls() {
    const { design, sliders, size, engraving_room: room } = designer.ring;
    for (const [name, { least, most, value }] of Object.entries(sliders)) {
      const step = Number(byId(name).step);
      const [min, max] = [Math.ceil(least / step - 1e-6), Math.floor(most / step + 1e-6)].map((steps) =>
        (steps * step).toFixed(2),
      );
      Object.assign(byId(name), { min, max, value, disabled: least >= most });
    }
    byId("pattern").value = design.pattern;
    byId("hallmark-pad").checked = design.pad;
    byId("engraving").placeholder = `Engrave ${room} letters at most`;
    const typed = byId("engraving").value.normalize().trim().replace(/\s+/g, " ");
    if (typed !== design.engraving) byId("engraving").value = design.engraving;
    const picked = recall("size system");
    if (picked?.size === size) system.value = picked.system;
    else if (design.size_system in catalogue.sizes) system.value = design.size_system;
    showSize(designer.ring, catalogue);
  }

  designer.watch(showReadings);
  designer.addEventListener("idle", placeControls);
  placeControls();
}

/** A bore that is between this system's sizes is listed as it is, so that changing system never resizes. */
function showSize({ design: { bore }, sizes, size }, catalogue) {
  const system = byId("size-system").value;
  const chart = catalogue.sizes[system].map(([name, each]) => [name, each, `${system} ${name}`]);
  if (!chart.some(([, each]) => each === bore))
    chart.push([sizes[system] ? `About ${sizes[system]}` : "Custom", bore, size]);
  const options = chart
    .sort((one, other) => one[1] - other[1])
    .map(([name, each, value]) => new Option(`${name} · ${each.toFixed(2)} mm`, value, false, each === bore));
  byId("size").replaceChildren(...options);
}
