// The drawing workspace: draw or upload, and see the model's picture as you go.

import { retrying } from "./api.js";
import { byId } from "./dom.js";
import { choiceField, numberField } from "./fields.js";
import { offerDownload, offerUpload, showPicture } from "./files.js";
import { recall, remember } from "./memory.js";
import { insisting, notify, reporting } from "./notice.js";
import { Pad, PAD_SIDE } from "./pad.js";
import { servedModel } from "./served-model.js";
import { bindUndoKeys } from "./shortcuts.js";
import { View } from "./view.js";

/**
 * `model` does the work, with the calls that `servedModel` has.
 * `prepare` turns an upload into a `sheet` for the pad, with the `original` if downloads should use that.
 * The conditions in `setElsewhere` get no control here, and are set through `setCondition`.
 */
export async function mountDrawing({ model = servedModel, prepare, setElsewhere = [] } = {}) {
  prepare ??= async (file) => ({ sheet: await model.thumbnail(file, { side: PAD_SIDE }), original: file });
  const { directions, limits } = await insisting(() => model.describe());
  const pad = new Pad(byId("pad"), () => ({
    colour: byId("ink").value,
    width: byId("pen-width").valueAsNumber,
    erases: byId("eraser").checked,
  }));
  const chosen = directions.map(() => ({}));
  let direction = 0;
  let seed = 0;

  const settings = () => {
    const { reverse, varies } = directions[direction];
    return { ...chosen[direction], reverse, ...(varies && { seed }) };
  };
  const result = new View(byId("result-sheet"), async ({ query }) => {
    const picture = !pad.isBlank && (await model.translate(await pad.picture(), { ...query, format: "jpeg" }));
    const isShown = picture && !pad.isBlank;
    if (isShown) showPicture(byId("result"), picture);
    byId("result").hidden = !isShown;
    byId("result-hint").hidden = isShown;
  });
  const showResult = () => result.want({ revision: pad.revision, query: settings() });

  function setCondition(parameter, value) {
    chosen[direction][parameter] = value;
    showResult();
  }

  function showDirection() {
    const { sides, varies } = directions[direction];
    byId("another").hidden = !varies;
    if (sides) [byId("pad-caption").textContent, byId("result-caption").textContent] = sides;
    const offered = Object.entries(directions[direction].conditions).filter(
      ([parameter]) => !setElsewhere.includes(parameter),
    );
    const fields = offered.map(([parameter, condition]) => {
      const value = chosen[direction][parameter] ?? condition.default;
      const choose = (choice) => setCondition(parameter, choice);
      const choices = condition.choices.map((each) => [each, each]);
      return choices.length
        ? choiceField(condition.name, choices, value, choose)
        : numberField(condition.name, condition, value, choose);
    });
    byId("conditions").replaceChildren(...fields);
  }

  let uploading = null;
  const place = reporting(async (file) => {
    if (file.size > limits.upload_bytes) {
      throw new Error(`The upload is over the limit of ${limits.upload_bytes.toLocaleString("en")} bytes.`);
    }
    uploading = file;
    byId("pad-sheet").dataset.view = "stale";
    try {
      const { sheet, original } = await retrying(() => prepare(file), { tries: 2 });
      const bitmap = await createImageBitmap(sheet);
      if (uploading === file) pad.newSheet(bitmap, original);
    } finally {
      if (uploading === file) byId("pad-sheet").dataset.view = "current";
    }
  });

  async function atFullSize() {
    if (!pad.file) return pad.picture();
    if (!pad.isDrawnOn) return pad.file;
    const whole = await createImageBitmap(await model.thumbnail(pad.file, { whole: true }));
    const lossless = await pad.picture(whole);
    return lossless.size > limits.upload_bytes ? pad.picture(whole, "image/jpeg") : lossless;
  }

  if (directions.length > 1) {
    const choices = directions.map(({ name }, index) => [String(index), name]);
    byId("direction").append(
      choiceField("Direction", choices, "0", (index) => {
        direction = Number(index);
        showDirection();
        showResult();
      }),
    );
  }

  pad.addEventListener("change", () => {
    byId("pad-hint").hidden = !pad.isBlank;
    byId("clear").disabled = byId("another").disabled = byId("save-result").disabled = pad.isBlank;
    byId("undo-stroke").disabled = !pad.canUndo;
    byId("redo-stroke").disabled = !pad.canRedo;
    showResult();
  });
  pad.addEventListener("rest", () => remember("drawing", pad.snapshot()));
  byId("undo-stroke").addEventListener("click", () => pad.undo());
  byId("redo-stroke").addEventListener("click", () => pad.redo());
  byId("clear").addEventListener("click", () => pad.newSheet());
  byId("another").addEventListener("click", () => {
    seed++;
    showResult();
  });
  bindUndoKeys(byId("undo-stroke"), byId("redo-stroke"));
  offerUpload(byId("upload"), byId("upload-file"), place);
  const fileName = () => `render.${directions[direction].format}`;
  offerDownload(byId("save-result"), fileName, async () => model.translate(await atFullSize(), settings()));
  onFileGiven(byId("draw"), place);

  const earlier = recall("drawing");
  if (earlier) await pad.restore(earlier);
  if (earlier?.hadFile)
    notify("A small copy of your picture is back. Upload it again to download at full size.");
  showDirection();
  return { pad, setCondition, conditions: directions[0].conditions };
}

function onFileGiven(area, receive) {
  const take = (event, { files: [file] }) => {
    if (!file || !area.offsetParent) return;
    event.preventDefault();
    receive(file);
  };
  area.addEventListener("dragover", (event) => event.preventDefault());
  area.addEventListener("drop", (event) => take(event, event.dataTransfer));
  document.addEventListener("paste", (event) => take(event, event.clipboardData));
}
