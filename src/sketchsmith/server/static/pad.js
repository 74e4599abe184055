// A canvas to draw on with a mouse, a pen or a finger.

import { pngFromBase64 } from "./files.js";

const ERASER_WIDTHS = 3;

export const PAD_SIDE = 640;

/** Fires `change` whenever its picture does, and `rest` when no stroke is under way. */
export class Pad extends EventTarget {
  /** It rises with each change. */
  revision = 0;
  #canvas;
  #context;
  #pointer = null;
  /** Strokes `{colour, width, points}` and fresh sheets `{bitmap, file}`, oldest first. Clearing adds a sheet. */
  #marks = [];
  #undone = [];

  /** `tool` returns the present `{colour, width, erases}`. */
  constructor(canvas, tool) {
    super();
    this.#canvas = canvas;
    this.#context = canvas.getContext("2d", { willReadFrequently: true });
    canvas.addEventListener("pointerdown", (event) => {
      if (this.#pointer !== null || event.button !== 0) return;
      canvas.setPointerCapture((this.#pointer = event.pointerId));
      const { colour, width, erases } = tool();
      this.#add({
        colour: erases ? "white" : colour,
        width: width * (erases ? ERASER_WIDTHS : 1),
        points: [],
      });
      this.#extend([event]);
    });
    canvas.addEventListener("pointermove", (event) => {
      if (event.pointerId === this.#pointer) this.#extend([...(event.getCoalescedEvents?.() ?? []), event]);
    });
    for (const ending of ["pointerup", "pointercancel"]) {
      canvas.addEventListener(ending, (event) => {
        if (event.pointerId !== this.#pointer) return;
        this.#pointer = null;
        this.dispatchEvent(new Event("rest"));
      });
    }
    this.#repaint();
  }

  get canUndo() {
    return this.#marks.length > 0;
  }
  get canRedo() {
    return this.#undone.length > 0;
  }
  get isBlank() {
    return !this.#sheet.bitmap && !this.isDrawnOn;
  }
  get isDrawnOn() {
    return this.#strokes.length > 0;
  }
  /** The upload that the sheet is a small copy of, if any. */
  get file() {
    return this.#sheet.file;
  }

  get #sheet() {
    return this.#marks.findLast((mark) => !mark.points) ?? {};
  }
  get #strokes() {
    return this.#marks.slice(this.#marks.findLastIndex((mark) => !mark.points) + 1);
  }

  /** As a file. With `whole`, a larger bitmap of the sheet, the strokes are drawn on that. */
  picture(whole, type) {
    const canvas = whole ? drawn(document.createElement("canvas"), whole, this.#strokes) : this.#canvas;
    return new Promise((resolve) => canvas.toBlob(resolve, type, 0.98));
  }

  newSheet(bitmap, file) {
    this.#add({ bitmap, file });
    this.#repaint();
  }

  undo() {
    this.#undone.push(...this.#marks.splice(-1));
    this.#repaint();
  }
  redo() {
    this.#marks.push(...this.#undone.splice(-1));
    this.#repaint();
  }

  /** The picture as plain data, for `restore`. */
  snapshot() {
    const sheet = this.#sheet;
    if (sheet.bitmap) sheet.png ??= drawn(document.createElement("canvas"), sheet.bitmap, []).toDataURL();
    return { png: sheet.png, hadFile: Boolean(sheet.file), strokes: this.#strokes };
  }

  async restore({ png, strokes }) {
    const sheets = png ? [{ bitmap: await createImageBitmap(pngFromBase64(png.split(",")[1])) }] : [];
    this.#marks.unshift(...sheets, ...strokes);
    this.#repaint();
  }

  #add(mark) {
    this.#marks.push(mark);
    this.#undone = [];
  }

  #extend(events) {
    const box = this.#canvas.getBoundingClientRect();
    const scale = this.#canvas.width / box.width;
    const stroke = this.#marks.at(-1);
    const first = stroke.points.length;
    for (const { clientX, clientY, pointerType, pressure } of events) {
      const weight = pointerType === "pen" ? 0.5 + pressure : 1;
      stroke.points.push({ x: (clientX - box.left) * scale, y: (clientY - box.top) * scale, weight });
    }
    paint(this.#context, stroke, first);
    this.#announce();
  }

  #repaint() {
    this.#pointer = null;
    drawn(this.#canvas, this.#sheet.bitmap, this.#strokes);
    this.#canvas.classList.toggle("tall", this.#canvas.height > this.#canvas.width);
    this.#announce();
    this.dispatchEvent(new Event("rest"));
  }

  #announce() {
    this.revision++;
    this.dispatchEvent(new Event("change"));
  }
}

function drawn(canvas, bitmap, strokes) {
  [canvas.width, canvas.height] = [bitmap?.width ?? PAD_SIDE, bitmap?.height ?? PAD_SIDE];
  const context = canvas.getContext("2d");
  context.fillStyle = "white";
  context.fillRect(0, 0, canvas.width, canvas.height);
  if (bitmap) context.drawImage(bitmap, 0, 0);
  const scale = Math.max(canvas.width, canvas.height) / PAD_SIDE;
  context.scale(scale, scale);
  for (const stroke of strokes) paint(context, stroke);
  return canvas;
}

function paint(context, { colour, width, points }, first = 0) {
  context.strokeStyle = colour;
  context.lineCap = "round";
  for (let index = first; index < points.length; index++) {
    const [from, to] = [points[Math.max(index - 1, 0)], points[index]];
    context.lineWidth = width * to.weight;
    context.beginPath();
    context.moveTo(from.x, from.y);
    context.lineTo(to.x + 0.01, to.y); // A line of no length is not drawn, and a tap should leave a dot.
    context.stroke();
  }
}
