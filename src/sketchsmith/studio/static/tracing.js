import { postDesign } from "./api.js";

/** The path-traced picture as a blob. `onProgress` gets the share done. */
export async function trace(design, query, signal, onProgress) {
  const response = await postDesign("trace", design, query, signal);
  const reader = response.body.pipeThrough(new TextDecoderStream()).getReader();
  let unfinished = "";
  for (let chunk = await reader.read(); !chunk.done; chunk = await reader.read()) {
    const lines = (unfinished + chunk.value).split("\n");
    unfinished = lines.pop();
    for (const { progress, picture } of lines.map((line) => JSON.parse(line))) {
      if (picture)
        return new Blob([Uint8Array.from(atob(picture), (byte) => byte.charCodeAt(0))], {
          type: "image/png",
        });
      onProgress(progress);
    }
  }
  throw new Error("The traced picture was cut short. Try again.");
}
