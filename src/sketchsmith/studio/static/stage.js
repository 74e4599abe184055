// The ring on show: its preview, sketch, traced picture or solid, turned and lit as the visitor likes.

import { designFile } from "./api.js";
import { byId, onChoice } from "./dom.js";
import { offerDownload, showPicture } from "./files.js";
import { latest } from "./latest.js";
import { reporting } from "./notice.js";
import { showReading } from "./settings.js";
import { SolidView } from "./solid-view.js";
import { trace } from "./tracing.js";
import { onTurn } from "./turning.js";

const SOLID_TILTS = [0, 90];
const TRACED_PIXELS = 900;
const CAPTIONS = {
  preview: "A neural network's preview. Drag to turn.",
  solid: "The very solid that will be cast. Drag to turn.",
  tracing: "A neural network's preview, while the light is traced…",
  traced: "Path-traced from the design.",
};

const clamp = (value, [least, most]) => Math.min(Math.max(value, least), most);

export function mountStage(designer, catalogue) {
  const view = { turn: 0, tilt: 30 };
  const solid = new SolidView(byId("solid"), byId("dimensions"));
  let mode = "preview";
  let light = catalogue.light;
  let tracing = null;
  let traced = null;

  const angles = () => ({ turn: view.turn, tilt: clamp(view.tilt, catalogue.ranges.tilt) });
  const shot = () => ({ ...angles(), light });

  const showPreview = latest(async () => {
    const picture = await designFile("render", designer.ring.design, { ...shot(), format: "jpeg" });
    if (!traced) showPicture(byId("preview"), picture);
  });
  const showSketch = latest(async () => {
    showPicture(
      byId("sketch"),
      await designFile("sketch", designer.ring.design, { ...angles(), pixels: 640 }),
    );
  });

  function showCaption() {
    byId("caption").textContent = CAPTIONS[traced ? "traced" : tracing ? "tracing" : mode];
    byId("trace-progress").hidden = !tracing;
  }

  function refreshSketch() {
    if (!byId("sketch-frame").hidden) showSketch();
  }

  function refresh() {
    tracing?.abort();
    tracing = traced = null;
    byId("preview-frame").hidden = mode !== "preview";
    byId("solid-frame").hidden = mode !== "solid";
    if (mode === "solid") solid.show(designer.ring.design, view, light);
    else showPreview();
    refreshSketch();
    showCaption();
  }

  async function startTracing() {
    if (tracing || traced) return;
    document.querySelector("[name=view][value=preview]").click();
    const mine = (tracing = new AbortController());
    const showProgress = (share) => (byId("trace-progress").value = share);
    showProgress(0);
    showCaption();
    try {
      const picture = await trace(
        designer.ring.design,
        { ...shot(), pixels: TRACED_PIXELS },
        mine.signal,
        showProgress,
      );
      mine.signal.throwIfAborted();
      showPicture(byId("preview"), (traced = picture));
    } finally {
      if (tracing === mine) tracing = null;
      showCaption();
    }
  }

  function showLight() {
    showReading("light", light ? `${Math.abs(light)}° ${light < 0 ? "left" : "right"}` : "From the front");
  }

  [byId("light").min, byId("light").max] = catalogue.ranges.light;
  byId("light").value = light;
  byId("light").addEventListener("input", ({ target }) => {
    light = target.valueAsNumber;
    showLight();
    refresh();
  });
  onTurn(byId("turntable"), (turn, tilt) => {
    const tilts = mode === "solid" ? SOLID_TILTS : catalogue.ranges.tilt;
    view.turn = (((view.turn + turn) % 360) + 360) % 360;
    view.tilt = clamp(clamp(view.tilt, tilts) + tilt, tilts);
    byId("turntable").ariaValueNow = Math.round(view.turn);
    refresh();
  });
  onChoice("view", (chosen) => {
    mode = chosen;
    refresh();
  });
  byId("show-sketch").addEventListener("click", ({ target }) => {
    byId("sketch-frame").hidden = !byId("sketch-frame").hidden;
    target.ariaPressed = !byId("sketch-frame").hidden;
    refreshSketch();
  });
  byId("trace").hidden = !catalogue.can_trace;
  byId("trace").addEventListener("click", reporting(startTracing));
  offerDownload(
    byId("save-picture"),
    "ring.png",
    () => traced ?? designFile("render", designer.ring.design, shot()),
  );
  designer.addEventListener("change", refresh);
  showLight();
  refresh();
}
