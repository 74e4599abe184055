// Decodes pictures and runs the model, which holds its own scaling and padding.

import * as ort from "./ort.js";

const sessions = new Map();

async function download(path) {
  const response = await fetch(new URL(path, import.meta.url)).catch(() => null);
  const content = response?.ok && (await response.arrayBuffer().catch(() => null));
  if (content) return content;
  const mayPass = response?.status !== 404;
  throw Object.assign(new Error("The model could not be downloaded. Your work is still here."), { mayPass });
}

async function load({ file }) {
  if (sessions.has(file)) return;
  const [model, runtime] = await Promise.all([download(`../${file}`), ort.env.wasm.wasmBinary ?? download("ort.wasm")]);
  ort.env.wasm.wasmBinary = runtime;
  // A memory plan would be kept for every size of picture.
  sessions.set(file, await ort.InferenceSession.create(model, { enableMemPattern: false }));
}

async function decode(file, maxPixels) {
  const bitmap = await createImageBitmap(file).catch(() => {
    throw new Error("This browser cannot read that file as a picture. Save it as PNG or JPEG.");
  });
  if (bitmap.width * bitmap.height <= maxPixels) return bitmap;
  throw new Error(`The picture is over the limit of ${maxPixels.toLocaleString("en")} pixels.`);
}

function drawn(bitmap, { scale = 1, keepsAlpha = false }) {
  const [width, height] = [bitmap.width, bitmap.height].map((side) => Math.max(1, Math.round(side * scale)));
  const context = new OffscreenCanvas(width, height).getContext("2d", { willReadFrequently: true });
  context.fillStyle = keepsAlpha ? "transparent" : "white";
  context.fillRect(0, 0, width, height);
  context.imageSmoothingQuality = "high";
  context.drawImage(bitmap, 0, 0, width, height);
  return context;
}

/** Between RGBA and 1 to 4 channels. `sources` has, for each new channel, the old one or null for opaque. */
function rearranged(samples, channels, sources) {
  const pixels = samples.length / channels;
  const result = new Uint8ClampedArray(pixels * sources.length).fill(255);
  for (const [place, source] of sources.entries()) {
    if (source === null) continue;
    for (let at = 0; at < pixels; at++) result[at * sources.length + place] = samples[at * channels + source];
  }
  return result;
}

const AS_RGBA = { 1: [0, 0, 0, null], 2: [0, 0, 0, 1], 3: [0, 1, 2, null], 4: [0, 1, 2, 3] };

/** One-hot for a category, and -1 to 1 for a number. */
const encoded = (conditions, settings) =>
  Object.entries(conditions).flatMap(([parameter, { choices, low, high, default: usual }]) => {
    const value = settings[parameter] ?? usual;
    return choices.length ? choices.map((each) => +(each === value)) : (2 * (value - low)) / (high - low) - 1;
  });

async function translate(file, direction, settings) {
  await load(direction);
  const { channels, conditions, answers, max_pixels } = direction;
  const context = drawn(await decode(file, max_pixels), { keepsAlpha: channels === 4 });
  const { data, width, height } = context.getImageData(0, 0, context.canvas.width, context.canvas.height);
  const samples = new Uint8Array(rearranged(data, 4, [0, 1, 2, 3].slice(0, channels)).buffer);
  const numbers = encoded(conditions, settings);
  const inputs = {
    image: new ort.Tensor("uint8", samples, [height, width, channels]),
    conditions: new ort.Tensor("float32", numbers, [1, numbers.length]),
    answer: new ort.Tensor("int32", [direction.varies ? (settings.seed ?? 0) % answers : 0], []),
  };
  const session = sessions.get(direction.file);
  const { output } = await session.run(Object.fromEntries(session.inputNames.map((name) => [name, inputs[name]])));

  const [rows, columns, given] = output.dims;
  const canvas = new OffscreenCanvas(columns, rows);
  canvas.getContext("2d").putImageData(new ImageData(rearranged(output.data, given, AS_RGBA[given]), columns), 0, 0);
  return canvas.convertToBlob();
}

async function thumbnail(file, { side, whole }, maxPixels) {
  const bitmap = await decode(file, maxPixels);
  const scale = whole ? 1 : side / Math.max(bitmap.width, bitmap.height);
  return drawn(bitmap, { scale }).canvas.convertToBlob();
}

const describe = async () => JSON.parse(new TextDecoder().decode(await download("../model.json")));

const jobs = { describe, load, translate, thumbnail };
let queue = Promise.resolve();

addEventListener("message", ({ data: { call, job, values } }) => {
  // One at a time: a session cannot run twice at once.
  queue = queue
    .then(() => jobs[job](...values))
    .then(
      (result) => postMessage({ call, result }),
      (error) => postMessage({ call, reason: error.message || "The model ran out of memory.", mayPass: error.mayPass }),
    );
});
