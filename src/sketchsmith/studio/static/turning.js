const DEGREES_PER_PIXEL = 0.45;
const KEY_STEPS = { ArrowLeft: [-10, 0], ArrowRight: [10, 0], ArrowUp: [0, -5], ArrowDown: [0, 5] };

/** Call `move(turn, tilt)` with the degrees that a drag or an arrow key on `surface` asks for. */
export function onTurn(surface, move) {
  let last = null;
  surface.addEventListener("pointerdown", (event) => {
    if (!event.isPrimary || event.button !== 0) return;
    surface.setPointerCapture(event.pointerId);
    last = event;
  });
  surface.addEventListener("pointermove", (event) => {
    if (event.pointerId !== last?.pointerId) return;
    move(
      (event.clientX - last.clientX) * DEGREES_PER_PIXEL,
      (event.clientY - last.clientY) * DEGREES_PER_PIXEL,
    );
    last = event;
  });
  for (const ending of ["pointerup", "pointercancel"]) surface.addEventListener(ending, () => (last = null));
  surface.addEventListener("keydown", (event) => {
    if (!(event.key in KEY_STEPS) || event.altKey || event.metaKey) return;
    event.preventDefault();
    move(...KEY_STEPS[event.key]);
  });
}
