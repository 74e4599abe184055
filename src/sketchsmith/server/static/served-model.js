// A model on the server, as the drawing page calls it. Pictures go in and come out as files.

import { getJson, postForFile } from "./api.js";

export const servedModel = {
  describe: () => getJson("api/model"),
  translate: (file, settings) => postForFile("api/translate", file, settings),
  // The server reads the file, not the browser, so the pad shows just what the model would be given.
  thumbnail: (file, size) => postForFile("api/thumbnail", file, size),
};
