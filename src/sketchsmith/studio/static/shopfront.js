// What the shop file adds to the page: contact details, and a collection of named designs.

import { byId, element, onChoice } from "./dom.js";
import { showPicture } from "./files.js";
import { designFile, designJson } from "./rings.js";
import { View } from "./view.js";

export function showContact({ email, phone, address, website }) {
  const link = (text, href) => text && element("a", { href, target: "_blank" }, text);
  const parts = [
    address && element("span", {}, address),
    link(phone, `tel:${phone.replace(/[^+\d]/g, "")}`),
    link(email, `mailto:${email}`),
    link(website, /^https?:\/\//i.test(website) ? website : `https://${website}`),
  ].filter(Boolean);
  byId("contact").replaceChildren(...parts);
  byId("contact").hidden = !parts.length;
}

export function mountCollection(designer, collection) {
  byId("collection-tab").hidden = !collection.length;
  const images = collection.map(({ name, description, design }) => {
    const image = element("img", { alt: "", draggable: false });
    const card = element("button", {}, image, element("strong", {}, name), element("span", {}, description));
    card.addEventListener("click", () => {
      designer.open(() => designJson("edit", design, { size: designer.ring.size, nearest: true }));
      document.querySelector("[name=workspace][value=design]").click();
    });
    byId("collection").append(card);
    return image;
  });
  const pictures = new View(byId("collection"), async () => {
    for (const [index, { design }] of collection.entries())
      if (!images[index].src)
        showPicture(images[index], await designFile("render", design, { format: "jpeg" }));
  });
  onChoice("workspace", (name) => name === "collection" && pictures.want(name));
}
