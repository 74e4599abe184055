// The page of `sketchsmith studio`.

import { getJson } from "./api.js";
import { Designer } from "./designer.js";
import { byId, onChoice } from "./dom.js";
import { mountIdeas } from "./ideas.js";
import { mountLocks } from "./locks.js";
import { recall, remember } from "./memory.js";
import { mountMetals } from "./metals.js";
import { insisting, reporting, wording } from "./notice.js";
import { mountOrder } from "./order.js";
import { Quote } from "./quote.js";
import { mountSettings } from "./settings.js";
import { linkedShare, mountSharing } from "./sharing.js";
import { mountCollection, showContact } from "./shopfront.js";
import { bindUndoKeys } from "./shortcuts.js";
import { mountSketching } from "./sketching.js";
import { mountStage } from "./stage.js";

wording.push(
  [/fewer points/g, "less Waviness"],
  [/\bpoints\b/g, "Waviness"],
  [/\bbore\b/g, "inner diameter"],
);

const lastWorkspace = recall("workspace");
onChoice("workspace", (name) => remember("workspace", (byId("studio").dataset.workspace = name)));
if (lastWorkspace === "draw") document.querySelector("[name=workspace][value=draw]").click();

reporting(async () => {
  const designer = new Designer();
  const catalogue = await insisting(() => getJson("api/catalogue"));
  showContact(catalogue.contact);
  await designer.start(linkedShare(), { metal: catalogue.first_metal });

  mountOrder(designer, new Quote(designer, mountStage(designer, catalogue)), catalogue);
  mountMetals(byId("metal"), designer, catalogue);
  mountSettings(designer, catalogue);
  mountLocks(designer);
  mountIdeas(designer);
  mountSharing(designer);
  mountCollection(designer, catalogue.collection);
  bindUndoKeys(byId("undo"), byId("redo"));
  await mountSketching(designer, catalogue);
})();
