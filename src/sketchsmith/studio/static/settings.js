// The controls for metal, size and shape.

import { byId, element } from "./dom.js";

const SYMBOLS = { silver: "Ag", platinum: "Pt" };

const millimetres = (length) => `${+length.toFixed(2)} mm`;
const SLIDERS = {
  strands: { read: (design) => design.strands.length, describe: String },
  points: {
    read: ({ strands }) => (strands.find((strand) => !strand.locked) ?? strands[0]).points.length,
    describe: String,
  },
  height: { read: (design) => design.height, describe: millimetres },
  wire: { read: (design) => design.wire, describe: millimetres },
};

export function showReading(name, text) {
  byId(`${name}-reading`).textContent = byId(name).ariaValueText = text;
}

export function mountSettings(designer, catalogue) {
  let gesture = 0;
  function bind(control, setting) {
    control.addEventListener("input", ({ target }) => designer.adjust(setting, target.value, gesture));
    control.addEventListener("change", () => gesture++);
  }

  for (const name of Object.keys(SLIDERS)) {
    [byId(name).min, byId(name).max] = catalogue.ranges[name];
    bind(byId(name), name);
  }
  byId("metals").append(...Object.entries(catalogue.metals).map(swatch));
  bind(byId("metals"), "metal");
  const systems = Object.keys(catalogue.sizes);
  const isExact = (system) => catalogue.sizes[system].some(([, bore]) => bore === designer.ring.design.bore);
  byId("size-system").append(...systems.map((system) => new Option(system)));
  byId("size-system").value = systems.find(isExact) ?? systems[0];
  byId("size-system").addEventListener("change", () => showSize(designer.ring, catalogue));
  bind(byId("size"), "size");

  function showReadings() {
    const { design } = designer.ring;
    for (const [name, { read, describe }] of Object.entries(SLIDERS))
      showReading(name, describe(read(design)));
    byId("metal-name").textContent = catalogue.metals[design.metal].label;
  }

  // Only when no action is left: an earlier answer must not pull a control from under the hand.
  function placeControls() {
    const { design } = designer.ring;
    for (const [name, { read }] of Object.entries(SLIDERS)) byId(name).value = read(design);
    for (const radio of document.getElementsByName("metal")) radio.checked = radio.value === design.metal;
    showSize(designer.ring, catalogue);
  }

  designer.addEventListener("change", showReadings);
  designer.addEventListener("idle", placeControls);
  showReadings();
  placeControls();
}

function swatch([name, { label, look }]) {
  const radio = element("input", { type: "radio", name: "metal", value: name, "aria-label": label });
  const mark = label.match(/^\d+k/)?.[0] ?? SYMBOLS[name] ?? label.slice(0, 2);
  return element(
    "label",
    { title: label },
    radio,
    element("span", { "data-look": look, "aria-hidden": true }, mark),
  );
}

/** A bore that is between this system's sizes is listed as it is, so that changing system never resizes. */
function showSize({ design: { bore }, sizes }, catalogue) {
  const system = byId("size-system").value;
  const chart = [...catalogue.sizes[system]];
  if (!chart.some(([, each]) => each === bore))
    chart.push([sizes[system] ? `About ${sizes[system]}` : "Custom", bore]);
  const options = chart
    .sort((one, other) => one[1] - other[1])
    .map(([size, each]) => new Option(`${size} · ${each.toFixed(2)} mm`, `${each} mm`, false, each === bore));
  byId("size").replaceChildren(...options);
}
