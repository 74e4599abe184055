// The 3D view: it fetches a design's solid, and keeps it drawn with its dimensions.

import { request } from "./api.js";
import { drawDimensions } from "./dimensions.js";
import { readGlb } from "./glb.js";
import { designFile } from "./rings.js";
import { SolidRenderer } from "./solid-renderer.js";
import { View } from "./view.js";

const FILL = 0.76; // The share of the frame that the ring takes. The rest is for its dimensions.
const PIXEL_RATIO = 2; // Also on ordinary screens, where it smooths the sharp reflections.

const radians = (degrees) => (degrees * Math.PI) / 180;
const asTexture = (blob) => createImageBitmap(blob, { colorSpaceConversion: "none" });

export class SolidView {
  view;
  #canvas;
  #dimensions;
  #renderer = null;
  #pose = null;
  #loaded = {};
  #frameRequest = 0;

  constructor(canvas, dimensions) {
    this.#canvas = canvas;
    this.#dimensions = dimensions;
    this.view = new View(canvas.parentElement, (subject) => this.#load(subject));
    new ResizeObserver(() => this.#redraw()).observe(canvas);
    // Phones take the context away from a page in the background.
    canvas.addEventListener("webglcontextlost", (event) => event.preventDefault());
    canvas.addEventListener("webglcontextrestored", () => {
      this.#renderer = null;
      this.#loaded = {};
      this.view.reload();
    });
  }

  /** `pose` has `turn`, `tilt` and `zoom`. */
  show(design, pose, light) {
    this.#pose = pose;
    this.view.want({ design, light });
    this.#redraw();
  }

  async #load({ design, light }) {
    const [renderer, loaded] = [(this.#renderer ??= new SolidRenderer(this.#canvas)), this.#loaded];
    if (light !== loaded.light) {
      const lamps = await request("api/ring/lamps", { method: "GET", query: { light } }, (file) =>
        file.blob(),
      );
      renderer.setTexture("lamps", await asTexture(lamps));
      loaded.light = light;
    }
    if (JSON.stringify(design) !== JSON.stringify(loaded.design)) {
      const [glb, shadow] = await Promise.all([
        designFile("export", design, { format: "glb" }).then((file) => file.arrayBuffer()),
        designFile("shadow", design).then(asTexture),
      ]);
      renderer.setMesh(readGlb(glb));
      renderer.setTexture("shadow", shadow);
      loaded.design = design;
    }
    this.#redraw();
  }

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
      turn: radians(this.#pose.turn),
      tilt: radians(this.#pose.tilt),
      frame: Math.hypot(outerDiameter, design.height) / FILL / this.#pose.zoom,
      level: design.height / 2,
    };
    this.#renderer.draw(camera, outerDiameter);
    this.#dimensions.toggleAttribute("hidden", this.#pose.zoom > 1);
    drawDimensions(this.#dimensions, design, camera);
  }
}
