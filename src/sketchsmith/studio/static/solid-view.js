// The 3D view: it fetches a design's solid, and keeps it drawn with its dimensions.

import { designFile, request } from "./api.js";
import { drawDimensions } from "./dimensions.js";
import { readGlb } from "./glb.js";
import { latest } from "./latest.js";
import { SolidRenderer } from "./solid-renderer.js";

const FILL = 0.76; // The share of the frame that the ring takes. The rest is for its dimensions.
const PIXEL_RATIO = 2; // Also on ordinary screens, where it smooths the sharp reflections.

const radians = (degrees) => (degrees * Math.PI) / 180;
const asTexture = (blob) => createImageBitmap(blob, { colorSpaceConversion: "none" });

export class SolidView {
  #canvas;
  #dimensions;
  #renderer = null;
  #wanted = null;
  #loaded = {};
  #frameRequest = 0;

  constructor(canvas, dimensions) {
    this.#canvas = canvas;
    this.#dimensions = dimensions;
    new ResizeObserver(() => this.#redraw()).observe(canvas);
    // Phones take the context away from a page in the background.
    canvas.addEventListener("webglcontextlost", (event) => event.preventDefault());
    canvas.addEventListener("webglcontextrestored", () => {
      this.#renderer = null;
      this.#loaded = {};
      this.#load();
    });
  }

  show(design, view, light) {
    this.#wanted = { design, view, light };
    this.#load();
    this.#redraw();
  }

  #load = latest(async () => {
    const { design, light } = this.#wanted;
    const [renderer, loaded] = [(this.#renderer ??= new SolidRenderer(this.#canvas)), this.#loaded];
    if (light !== loaded.light) {
      const response = await request("api/ring/lamps", { method: "GET", query: { light } });
      renderer.setTexture("lamps", await asTexture(await response.blob()));
      loaded.light = light;
    }
    if (design !== loaded.design) {
      const [glb, shadow] = await Promise.all([
        designFile("export", design, { format: "glb" }).then((file) => file.arrayBuffer()),
        designFile("shadow", design).then(asTexture),
      ]);
      renderer.setMesh(readGlb(glb));
      renderer.setTexture("shadow", shadow);
      loaded.design = design;
    }
    this.#redraw();
  });

  #redraw() {
    cancelAnimationFrame(this.#frameRequest);
    this.#frameRequest = requestAnimationFrame(() => this.#draw());
  }

  #draw() {
    const { design } = this.#loaded;
    const side = Math.round(this.#canvas.clientWidth * Math.max(devicePixelRatio, PIXEL_RATIO));
    if (!design || !side) return;
    if (this.#canvas.height !== side) this.#canvas.width = this.#canvas.height = side;
    const outerDiameter = design.bore + 2 * design.wire;
    const camera = {
      turn: radians(this.#wanted.view.turn),
      tilt: radians(this.#wanted.view.tilt),
      frame: Math.hypot(outerDiameter, design.height) / FILL,
      level: design.height / 2,
    };
    this.#renderer.draw(camera, outerDiameter);
    drawDimensions(this.#dimensions, design, camera);
  }
}
