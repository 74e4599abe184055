// Building the page. Text always goes in as text, never as markup.

const SVG_TAGS = new Set(["svg", "path", "circle", "text"]);

export const byId = (id) => document.getElementById(id);

export function element(tag, attributes = {}, ...children) {
  const made = SVG_TAGS.has(tag)
    ? document.createElementNS("http://www.w3.org/2000/svg", tag)
    : document.createElement(tag);
  for (const [name, value] of Object.entries(attributes)) made.setAttribute(name, value);
  made.append(...children);
  return made;
}

export function onChoice(name, handle) {
  for (const radio of document.getElementsByName(name))
    radio.addEventListener("change", () => handle(radio.value));
}

export const clamp = (value, [least, most]) => Math.min(Math.max(value, least), most);

export const capitalised = (text) => text[0].toUpperCase() + text.slice(1);
