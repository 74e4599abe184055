// Dimension lines over the 3D view, in a frame that runs from -50 to 50.

import { element } from "./dom.js";

const CLEARANCE = 5;
const TICK = 0.8;

export function drawDimensions(svg, { bore, wire, height }, { tilt, frame, level }) {
  const scale = 100 / frame;
  const [inner, outer] = [(bore / 2) * scale, (bore / 2 + wire) * scale];
  const [top, bottom] = [height, 0].map((z) => (level - z) * Math.cos(tilt) * scale);
  const overhang = outer * Math.sin(tilt) + CLEARANCE;
  const [above, below, aside] = [top - overhang, bottom + overhang, outer + CLEARANCE];

  const across = (half, y) => `M${-half} ${y - TICK}v${2 * TICK}m0 ${-TICK}H${half}m0 ${-TICK}v${2 * TICK}`;
  const upright = `M${aside - TICK} ${top}h${2 * TICK}m${-TICK} 0V${bottom}m${-TICK} 0h${2 * TICK}`;
  const guides = (half, from, to) => `M${-half} ${from}V${to}M${half} ${from}V${to}`;
  const label = (text, transform, dy) => element("text", { transform, dy }, text);
  const mm = (length) => `${length.toFixed(2)} mm`;

  svg.replaceChildren(
    element("path", { d: across(inner, above) + across(outer, below) + upright }),
    element("path", {
      class: "guides",
      d: `${guides(inner, above, top)}${guides(outer, below, bottom)}M${outer} ${top}H${aside}M${outer} ${bottom}H${aside}`,
    }),
    label(`Inside ${mm(bore)}`, `translate(0 ${above})`, "-0.6em"),
    label(`Outside ${mm(bore + 2 * wire)} · wire ${mm(wire)}`, `translate(0 ${below})`, "1.4em"),
    label(`Height ${mm(height)}`, `translate(${aside} ${(top + bottom) / 2}) rotate(-90)`, "1.5em"),
  );
}
