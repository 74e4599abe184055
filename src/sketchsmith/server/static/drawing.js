// The drawing workspace: draw or upload, and see the model's picture as you go.

import { getJson, request } from "./api.js";
import { byId } from "./dom.js";
import { choiceField, numberField } from "./fields.js";
import { offerDownload, offerUpload, showPicture } from "./files.js";
import { latest } from "./latest.js";
import { notify } from "./notice.js";
import { Pad, PAD_SIDE } from "./pad.js";
import { bindUndoKeys } from "./shortcuts.js";

/** Resolves to a function that puts a picture file on the pad. `nameChoice` words a condition's choices. */
export async function mountDrawing(nameChoice = String) {
  const { directions, limits } = await getJson("api/model");
  const pad = new Pad(byId("pad"), () => ({
    colour: byId("ink").value,
    width: byId("pen-width").valueAsNumber,
    erases: byId("eraser").checked,
  }));
  const chosen = directions.map(() => new Map());
  let direction = 0;

  async function translate(body, format) {
    const query = {
      ...Object.fromEntries(chosen[direction]),
      reverse: directions[direction].reverse,
      format,
    };
    return (await request("api/translate", { body, query })).blob();
  }

  const showResult = latest(async () => {
    const picture = pad.isBlank ? null : await translate(await pad.picture(), "jpeg");
    const shown = picture !== null && !pad.isBlank;
    if (shown) showPicture(byId("result"), picture);
    byId("result").hidden = !shown;
    byId("result-hint").hidden = shown;
  });

  function showConditions() {
    const settings = chosen[direction];
    const fields = Object.entries(directions[direction].conditions).map(([parameter, condition]) => {
      const value = settings.get(parameter) ?? condition.default;
      const choose = (choice) => {
        settings.set(parameter, choice);
        showResult();
      };
      return condition.choices.length
        ? choiceField(
            condition.name,
            condition.choices.map((each) => [each, nameChoice(each)]),
            value,
            choose,
          )
        : numberField(condition.name, condition, value, choose);
    });
    byId("conditions").replaceChildren(...fields);
  }

  // The server reads the file, not the browser, so the pad shows just what the model would be given.
  let upload = null;
  const placeUpload = latest(async (isStale) => {
    const body = upload;
    if (body.size > limits.upload_bytes) {
      throw new Error(`The upload is over the limit of ${limits.upload_bytes.toLocaleString("en")} bytes.`);
    }
    const thumbnail = await request("api/thumbnail", { body, query: { side: PAD_SIDE } });
    const bitmap = await createImageBitmap(await thumbnail.blob());
    if (!isStale()) pad.newSheet(bitmap, body);
  });
  function place(file) {
    notify("");
    upload = file;
    placeUpload();
  }

  if (directions.length > 1) {
    const choices = directions.map(({ name }, index) => [String(index), name]);
    byId("direction").append(
      choiceField("Direction", choices, "0", (index) => {
        direction = Number(index);
        showConditions();
        showResult();
      }),
    );
  }
  showConditions();

  pad.addEventListener("change", () => {
    byId("pad-hint").hidden = !pad.isBlank;
    byId("clear").disabled = byId("save-result").disabled = pad.isBlank;
    byId("undo-stroke").disabled = !pad.canUndo;
    showResult();
  });
  byId("undo-stroke").addEventListener("click", () => pad.undo());
  byId("clear").addEventListener("click", () => pad.newSheet());
  bindUndoKeys(byId("undo-stroke"));
  offerUpload(byId("upload"), byId("upload-file"), place);
  offerDownload(byId("save-result"), "render.png", async () =>
    translate(pad.untouchedFile ?? (await pad.picture()), "png"),
  );
  onFileGiven(byId("draw"), place);
  return place;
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
