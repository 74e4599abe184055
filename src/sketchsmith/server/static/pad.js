// A canvas to draw on with a mouse, a pen or a finger.

const ERASER_WIDTHS = 3;

export const PAD_SIDE = 640;

/** Fires `change` whenever its picture does. */
export class Pad extends EventTarget {
  #canvas;
  #context;
  #pointer = null;
  /** Strokes `{colour, points}` and fresh sheets `{bitmap, file}`, oldest first. Clearing adds a sheet. */
  #marks = [];

  /** `tool` returns the present `{colour, width, erases}`. */
  constructor(canvas, tool) {
    super();
    this.#canvas = canvas;
    this.#context = canvas.getContext("2d", { willReadFrequently: true });
    canvas.addEventListener("pointerdown", (event) => {
      if (this.#pointer !== null || event.button !== 0) return;
      canvas.setPointerCapture((this.#pointer = event.pointerId));
      const { colour, width, erases } = tool();
      this.#marks.push({
        colour: erases ? "white" : colour,
        width: width * (erases ? ERASER_WIDTHS : 1),
        points: [],
      });
      this.#extend([event]);
    });
    canvas.addEventListener("pointermove", (event) => {
      if (event.pointerId === this.#pointer) this.#extend([...(event.getCoalescedEvents?.() ?? []), event]);
    });
    canvas.addEventListener("lostpointercapture", (event) => {
      if (event.pointerId === this.#pointer) this.#pointer = null;
    });
    this.#repaint();
  }

  get canUndo() {
    return this.#marks.length > 0;
  }
  get isBlank() {
    return !this.#marks.at(-1)?.points && !this.#marks.at(-1)?.bitmap;
  }

  /** The uploaded file at its full size, for as long as nothing is drawn on it. */
  get untouchedFile() {
    return this.#marks.at(-1)?.file;
  }

  picture() {
    return new Promise((resolve) => this.#canvas.toBlob(resolve));
  }

  newSheet(bitmap, file) {
    this.#marks.push({ bitmap, file });
    this.#repaint();
  }

  undo() {
    this.#marks.pop();
    this.#repaint();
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
    this.#paint(stroke, first);
    this.dispatchEvent(new Event("change"));
  }

  #paint({ colour, width, points }, first = 0) {
    const context = this.#context;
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

  #repaint() {
    this.#pointer = null;
    const sheet = this.#marks.findLastIndex((mark) => !mark.points);
    const bitmap = this.#marks[sheet]?.bitmap;
    this.#canvas.width = bitmap?.width ?? PAD_SIDE;
    this.#canvas.height = bitmap?.height ?? PAD_SIDE;
    this.#canvas.classList.toggle("tall", this.#canvas.height > this.#canvas.width);
    this.#context.fillStyle = "white";
    this.#context.fillRect(0, 0, this.#canvas.width, this.#canvas.height);
    if (bitmap) this.#context.drawImage(bitmap, 0, 0);
    for (const stroke of this.#marks.slice(sheet + 1)) this.#paint(stroke);
    this.dispatchEvent(new Event("change"));
  }
}
