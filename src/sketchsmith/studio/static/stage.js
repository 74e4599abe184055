// The ring on show: its preview, sketch, traced picture, solid or band, turned and lit as the visitor likes.

import { mountBand } from "./band.js";
import { byId, clamp, onChoice } from "./dom.js";
import { offerDownload, showPicture } from "./files.js";
import { reporting } from "./notice.js";
import { designFile, unlocked } from "./rings.js";
import { showReading } from "./settings.js";
import { SolidView } from "./solid-view.js";
import { trace } from "./tracing.js";
import { onTurn } from "./turning.js";
import { View } from "./view.js";

const SOLID_TILTS = [0, 90];
const ZOOMS = [1, 6];
const TRACED_PIXELS = 900;
const SHARP_PIXELS = 800;
const REST_MS = 300;
const CAPTIONS = {
  preview: "A neural network's preview. Drag to turn.",
  solid: "The very solid. Drag to turn, and scroll or pinch to zoom.",
  band: "The band unrolled, to scale.",
  tracing: "A neural network's preview, while the light is traced…",
  traced: "Path-traced from the design.",
};

/** Returns an object whose `view` is the one in sight. It fires `change` with that view. */
export function mountStage(designer, catalogue) {
  const stage = new EventTarget();
  const pose = { turn: 0, tilt: 30, zoom: 1 };
  let mode = "preview";
  let light = catalogue.light;
  /** The traced picture, or the work on it: `{subject, controller, picture}`. */
  let tracing = null;
  let sharpening;

  const design = () => unlocked(designer.ring.design);
  const angles = () => ({ turn: pose.turn, tilt: clamp(pose.tilt, catalogue.ranges.tilt) });
  const shot = () => ({ design: design(), query: { ...angles(), light } });

  const solid = new SolidView(byId("solid"), byId("dimensions"));
  const preview = new View(byId("preview-frame"), async ({ design, query, isTraced }, isStale) => {
    clearTimeout(sharpening);
    const picture = isTraced
      ? tracing?.picture
      : await designFile("render", design, { ...query, format: "jpeg" });
    if (picture) showPicture(byId("preview"), picture);
    if (!isTraced) sharpening = setTimeout(sharpen, REST_MS, design, query, isStale);
  });
  const sketch = new View(byId("sketch-frame"), async ({ design, query }) =>
    showPicture(byId("sketch"), await designFile("sketch", design, { ...query, pixels: 640 })),
  );
  const views = { preview, solid: solid.view, band: mountBand(designer) };
  for (const view of [sketch, ...Object.values(views)])
    designer.governs(view).addEventListener("change", () => stage.dispatchEvent(new Event("change")));

  /** Small pictures keep up with a drag, and a large one follows. If it fails, the small one stays. */
  async function sharpen(design, query, isStale) {
    const isWanted = () => !isStale() && preview.isCurrent;
    if (!isWanted()) return;
    const large = { ...query, pixels: SHARP_PIXELS, format: "jpeg" };
    const picture = await designFile("render", design, large).catch(() => null);
    if (picture && isWanted()) showPicture(byId("preview"), picture);
  }

  function refresh() {
    if (tracing && tracing.subject !== JSON.stringify(shot())) {
      tracing.controller.abort();
      tracing = null;
    }
    stage.view = views[mode];
    byId("stage").dataset.mode = mode;
    if (mode === "solid") solid.show(design(), pose, light);
    if (mode === "preview") preview.want({ ...shot(), isTraced: Boolean(tracing?.picture) });
    if (!byId("sketch-frame").hidden) sketch.want({ design: design(), query: angles() });
    const state = mode === "preview" && tracing ? (tracing.picture ? "traced" : "tracing") : mode;
    byId("caption").textContent = CAPTIONS[state];
    byId("trace-progress").hidden = state !== "tracing";
    stage.dispatchEvent(new Event("change"));
  }

  async function startTracing() {
    await designer.settled();
    document.querySelector("[name=view][value=preview]").click();
    if (tracing) return;
    const { design, query } = shot();
    const mine = (tracing = { subject: JSON.stringify(shot()), controller: new AbortController() });
    const showProgress = (share) => (byId("trace-progress").value = share);
    showProgress(0);
    refresh();
    try {
      const large = { ...query, pixels: TRACED_PIXELS };
      mine.picture = await trace(design, large, mine.controller.signal, showProgress);
    } finally {
      if (tracing === mine && !mine.picture) tracing = null;
      refresh();
    }
  }

  function showLight() {
    showReading("light", light ? `${Math.abs(light)}° ${light < 0 ? "left" : "right"}` : "From the front");
  }

  function move(turn, tilt) {
    const tilts = mode === "solid" ? SOLID_TILTS : catalogue.ranges.tilt;
    pose.turn = (((pose.turn + turn) % 360) + 360) % 360;
    pose.tilt = clamp(clamp(pose.tilt, tilts) + tilt, tilts);
    byId("turntable").ariaValueNow = Math.round(pose.turn);
    refresh();
  }

  function zoom(factor) {
    if (mode !== "solid") return false;
    pose.zoom = clamp(pose.zoom * factor, ZOOMS);
    refresh();
    return true;
  }

  [byId("light").min, byId("light").max] = catalogue.ranges.light;
  byId("light").value = light;
  byId("light").addEventListener("input", ({ target }) => {
    light = target.valueAsNumber;
    showLight();
    refresh();
  });
  onTurn(byId("turntable"), move, zoom);
  onChoice("view", (chosen) => {
    mode = chosen;
    refresh();
  });
  byId("show-sketch").addEventListener("click", ({ target }) => {
    byId("sketch-frame").hidden = !byId("sketch-frame").hidden;
    target.ariaPressed = !byId("sketch-frame").hidden;
    refresh();
  });
  byId("trace").hidden = !catalogue.can_trace;
  byId("trace").addEventListener("click", reporting(startTracing));
  offerDownload(byId("save-picture"), "ring.png", async () => {
    await designer.settled();
    return tracing?.picture ?? designFile("render", design(), shot().query);
  });
  showLight();
  designer.watch(refresh);
  return stage;
}
