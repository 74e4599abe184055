// Controls for what only the server knows in advance: a model's directions and conditions.

import { element } from "./dom.js";

const MOST_SEGMENTS = 4;
const SLIDER_STEPS = 100;

let made = 0;

/** `choices` are `[value, text]` pairs. */
export function choiceField(label, choices, chosen, onChoose) {
  const id = `field-${made++}`;
  let field;
  if (choices.length > MOST_SEGMENTS) {
    const options = choices.map(([value, text]) => new Option(text, value, false, value === chosen));
    field = element(
      "div",
      { class: "field" },
      element("label", { for: id }, label),
      element("select", { id }, ...options),
    );
  } else {
    const segments = choices.map(([value, text]) => {
      const radio = element("input", { type: "radio", name: id, value });
      radio.checked = value === chosen;
      return element("label", {}, radio, text);
    });
    field = element(
      "fieldset",
      { class: "field" },
      element("legend", {}, label),
      element("div", { class: "segments" }, ...segments),
    );
  }
  field.addEventListener("change", ({ target }) => onChoose(target.value));
  return field;
}

export function numberField(label, { low, high }, value, onChoose) {
  const id = `field-${made++}`;
  const step = 10 ** Math.floor(Math.log10((high - low) / SLIDER_STEPS));
  const slider = element("input", { id, type: "range", min: low, max: high, step, value });
  const rounded = (number) => String(+Number(number).toPrecision(4));
  const reading = element("span", { class: "reading" }, rounded(value));
  slider.addEventListener("input", () => {
    reading.textContent = rounded(slider.value);
    onChoose(slider.value);
  });
  return element("div", { class: "field" }, element("label", { for: id }, label), reading, slider);
}
