const DEGREES_PER_PIXEL = 0.45;
const ZOOM_PER_PIXEL = 0.002;
const KEY_ZOOMS = { "+": 1.25, "=": 1.25, "-": 0.8 };
const KEY_STEPS = { ArrowLeft: [-10, 0], ArrowRight: [10, 0], ArrowUp: [0, -5], ArrowDown: [0, 5] };

const distance = (one, other) => Math.hypot(one.clientX - other.clientX, one.clientY - other.clientY);

/**
 * Call `move(turn, tilt)` with the degrees that a drag or an arrow key on `surface` asks for, and
 * `zoom(factor)` for a pinch, the wheel, + or -. `zoom` returns whether it applies.
 */
export function onTurn(surface, move, zoom) {
  const pointers = new Map();
  surface.addEventListener("pointerdown", (event) => {
    if (event.button !== 0) return;
    surface.setPointerCapture(event.pointerId);
    pointers.set(event.pointerId, event);
  });
  surface.addEventListener("pointermove", (event) => {
    const last = pointers.get(event.pointerId);
    if (!last) return;
    const other = [...pointers.values()].find((each) => each !== last);
    if (other) zoom(distance(event, other) / distance(last, other) || 1);
    else move(...["clientX", "clientY"].map((axis) => (event[axis] - last[axis]) * DEGREES_PER_PIXEL));
    pointers.set(event.pointerId, event);
  });
  for (const ending of ["pointerup", "pointercancel"])
    surface.addEventListener(ending, (event) => pointers.delete(event.pointerId));
  surface.addEventListener("wheel", (event) => {
    if (zoom(Math.exp(-event.deltaY * ZOOM_PER_PIXEL))) event.preventDefault();
  });
  surface.addEventListener("keydown", (event) => {
    if (event.altKey || event.metaKey || event.ctrlKey) return;
    if (event.key in KEY_ZOOMS) zoom(KEY_ZOOMS[event.key]);
    if (!(event.key in KEY_STEPS)) return;
    event.preventDefault();
    move(...KEY_STEPS[event.key]);
  });
}
