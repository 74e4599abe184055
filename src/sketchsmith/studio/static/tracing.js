import { request } from "./api.js";
import { pngFromBase64 } from "./files.js";

/** The path-traced picture as a blob. `onProgress` gets the share done. */
export const trace = (design, query, signal, onProgress) =>
  request("api/ring/trace", { query, signal, body: JSON.stringify(design) }, async (response) => {
    const reader = response.body.pipeThrough(new TextDecoderStream()).getReader();
    let unfinished = "";
    for (let chunk = await reader.read(); !chunk.done; chunk = await reader.read()) {
      const lines = (unfinished + chunk.value).split("\n");
      unfinished = lines.pop();
      for (const { progress, picture } of lines.map((line) => JSON.parse(line))) {
        if (picture) return pngFromBase64(picture);
        onProgress(progress);
      }
    }
    throw new Error("The answer was cut short.");
  });
