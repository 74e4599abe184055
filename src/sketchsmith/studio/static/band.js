// The band unrolled, in millimetres, where a strand can be dragged or drawn.

import { byId, clamp, element } from "./dom.js";
import { notify } from "./notice.js";
import { View } from "./view.js";

const MARGIN = 3; // Room to pull a strand past the edge, which makes the ring higher.
const PULL = 0.05; // The share of the way round that a drag moves with it.
const BLEND = 8; // Samples over which a redrawn stretch joins the rest.
const KEYS = { ArrowLeft: [-1, 0], ArrowRight: [1, 0], ArrowUp: [0, 0.5], ArrowDown: [0, -0.5] };

/** Returns its view. A strand is its heights at even steps round the ring, from 0 degrees. */
export function mountBand(designer) {
  const svg = byId("band");
  let [strands, design, length, gesture] = [[], null, 0, null];
  let cursor = { strand: 0, at: 0 };

  function draw() {
    const { height, wire } = design;
    const count = strands[0].length;
    const line = (z) => `M${[...z, z[0]].map((each, at) => `${(at * length) / count} ${-each}`).join("L")}`;
    const label = (text, share) => element("text", { x: share * length, y: MARGIN + 1 }, text);
    const wires = strands.map((z, index) =>
      element("path", {
        d: line(z),
        "stroke-width": wire,
        class: design.strands[index]?.locked ? "locked" : index === gesture?.strand ? "held" : "",
      }),
    );
    const [cx, cy] = [(cursor.at * length) / count, -(strands[cursor.strand] ?? strands[0])[cursor.at]];
    svg.setAttribute("viewBox", `0 ${-height - MARGIN} ${length} ${height + 2 * MARGIN + 2}`);
    svg.replaceChildren(
      element("path", { class: "edges", d: `M0 0H${length}M0 ${-height}H${length}` }),
      ...wires,
      element("circle", { cx, cy, r: wire }),
      label("Back", 0.25),
      label("Front", 0.75),
    );
  }

  function showDesign() {
    design = designer.ring.design;
    length = Math.PI * (design.bore + design.wire);
    strands = designer.ring.heights.map((z) => [...z]);
    gesture = null;
    draw();
  }

  function placeOf({ clientX, clientY }) {
    const { x, y } = new DOMPoint(clientX, clientY).matrixTransform(svg.getScreenCTM().inverse());
    const count = strands[0].length;
    const z = clamp(-y, [-MARGIN, design.height + MARGIN]);
    return { at: clamp(Math.round((x / length) * count), [0, count - 1]), z };
  }

  function begin(strand, tool, start) {
    if (design.strands[strand]?.locked)
      return notify("That strand is locked. Unlock it to change its shape.");
    gesture = { strand, tool, start, last: start, before: strands[strand], drawn: new Map() };
  }

  function follow(place) {
    const { strand, tool, start, last, before, drawn } = gesture;
    const steps = Math.abs(place.at - last.at) || 1;
    for (let step = 0; step <= steps; step++) {
      const between = (key) => last[key] + ((place[key] - last[key]) * step) / steps;
      drawn.set(Math.round(between("at")), between("z"));
    }
    gesture.last = place;
    strands[strand] =
      tool === "drag"
        ? pulled(before, start.at, place.z - start.z)
        : redrawn(before, drawn, strands[0].length);
    draw();
  }

  function finish() {
    const { strand, before } = gesture;
    const z = strands[strand];
    gesture = null;
    if (z !== before)
      designer.redraw(
        strand,
        z.map((each) => +each.toFixed(2)),
      );
    else draw();
  }

  svg.addEventListener("pointerdown", (event) => {
    if (designer.isBusy || !event.isPrimary || event.button !== 0) return;
    svg.setPointerCapture(event.pointerId);
    const tool = document.querySelector("[name=band-tool]:checked").value;
    const place = placeOf(event);
    const distances = strands.map((z) => Math.abs(z[place.at] - place.z));
    begin(tool === "add" ? strands.length : distances.indexOf(Math.min(...distances)), tool, place);
  });
  svg.addEventListener("pointermove", (event) => gesture && event.isPrimary && follow(placeOf(event)));
  svg.addEventListener("pointerup", (event) => gesture && event.isPrimary && finish());
  svg.addEventListener("pointercancel", showDesign);
  svg.addEventListener("keydown", (event) => {
    if (designer.isBusy || !(event.key in KEYS || event.key === " ")) return;
    event.preventDefault();
    const [along, up] = KEYS[event.key] ?? [0, 0];
    const count = strands[0].length;
    const strand = (cursor.strand + (event.key === " ")) % strands.length;
    cursor = { strand, at: (cursor.at + (along * count) / 36 + count) % count };
    if (up) begin(strand, "drag", { at: cursor.at, z: 0 });
    if (!gesture) return draw();
    follow({ at: cursor.at, z: up });
    finish();
  });

  // It needs no request. Its view only marks it while the design is changing.
  designer.watch(showDesign);
  designer.addEventListener("idle", showDesign);
  return new View(byId("band-frame"));
}

const apart = (one, other, count) => Math.min((one - other + count) % count, (other - one + count) % count);

const pulled = (z, at, rise) =>
  z.map((each, index) => each + rise * Math.exp(-((apart(index, at, z.length) / z.length / PULL) ** 2) / 2));

/** What is `drawn` replaces its stretch of `before`. With no `before`, a gentle wave closes the loop. */
function redrawn(before, drawn, count) {
  const [first, last] = [Math.min(...drawn.keys()), Math.max(...drawn.keys())];
  const gap = first + count - last;
  const ease = (share) => (1 - Math.cos(Math.PI * clamp(share, [0, 1]))) / 2;
  return Array.from({ length: count }, (_, at) => {
    if (drawn.has(at)) return drawn.get(at);
    const past = (at - last + count) % count;
    const bridge = drawn.get(last) + (drawn.get(first) - drawn.get(last)) * ease(past / gap);
    if (!before || gap < 2 * BLEND) return bridge;
    const [end, steps] = past < gap / 2 ? [last, past] : [first, gap - past];
    return before[at] + (drawn.get(end) - before[end]) * (1 - ease(steps / BLEND));
  });
}
