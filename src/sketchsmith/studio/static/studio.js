// The page of `sketchsmith studio`.

import { designFile, getJson } from "./api.js";
import { Designer } from "./designer.js";
import { byId, capitalised, onChoice } from "./dom.js";
import { mountDrawing } from "./drawing.js";
import { mountIdeas } from "./ideas.js";
import { mountLocks } from "./locks.js";
import { reporting } from "./notice.js";
import { mountOrder } from "./order.js";
import { PAD_SIDE } from "./pad.js";
import { mountSettings } from "./settings.js";
import { linkedShare, mountSharing } from "./sharing.js";
import { bindUndoKeys } from "./shortcuts.js";
import { mountStage } from "./stage.js";

const FIRST_METAL = "yellow-gold";
const FIRST_WIRE = 1.5;
const RING_PEN_WIDTH = 20;

const designer = new Designer();

async function openDesigning() {
  const catalogue = await getJson("api/catalogue");
  designer.addEventListener(
    "change",
    () => {
      for (const mount of [mountStage, mountSettings, mountLocks, mountIdeas, mountOrder, mountSharing]) {
        mount(designer, catalogue);
      }
      bindUndoKeys(byId("undo"), byId("redo"));
      byId("from-design").hidden = false;
    },
    { once: true },
  );
  designer.start(linkedShare(), {
    metal: FIRST_METAL,
    wire: Math.max(FIRST_WIRE, catalogue.metals[FIRST_METAL].min_wire),
  });
}

async function openDrawing() {
  byId("pen-width").value = RING_PEN_WIDTH;
  byId("ink").hidden = true; // The metal is a setting, whatever the ink.
  const place = await mountDrawing((metal) => capitalised(metal.replace("-", " ")));
  byId("from-design").addEventListener(
    "click",
    reporting(async () => {
      place(await designFile("sketch", designer.ring.design, { pixels: PAD_SIDE }));
    }),
  );
}

onChoice("workspace", (name) => (byId("studio").dataset.workspace = name));
reporting(openDesigning)();
reporting(openDrawing)();
