"""A loaded model: scale, pad, tile, run and crop, on ONNX Runtime."""

from collections.abc import Mapping, Sequence
from itertools import product

import numpy as np
import onnxruntime

from sketchsmith import canvas
from sketchsmith.conditions import Condition, Value, encode_settings
from sketchsmith.errors import SketchsmithError
from sketchsmith.files import PathLike
from sketchsmith.images import PictureSource, Samples, read_samples, resize
from sketchsmith.model_file import ModelInfo, find_model

# The side of the largest piece run at once. The papers' networks need far more memory for each pixel.
LEAN_PIECE = 1408
PAPER_PIECE = 576

Box = tuple[int, int, int, int]
Settings = Mapping[str, Value]


def load(model: PathLike, *, reverse: bool = False, threads: int = 0) -> "Translator":
    """Open a run folder or an ONNX file. `threads` is for each picture, and 0 means every core."""
    path = find_model(model, reverse)
    graph = path.read_bytes()
    try:
        session = _open_session(graph, threads)
    except Exception as error:  # ONNX Runtime's errors share no narrower base class.
        raise SketchsmithError(f"{path} is not an ONNX model, or is damaged.") from error
    info = ModelInfo.from_metadata(session.get_modelmeta().custom_metadata_map, path)
    return Translator(session, info, graph if info.normalises else None)


def _open_session(graph: bytes, threads: int) -> onnxruntime.InferenceSession:
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = threads
    options.log_severity_level = 4
    # A memory plan is kept for every size met, which grows without end in a server or over tiles.
    options.enable_mem_pattern = False
    # Between pictures, idle threads would spin on the cores that decode and encode them.
    options.add_session_config_entry("session.force_spinning_stop", "1")
    return onnxruntime.InferenceSession(graph, options, ["CPUExecutionProvider"])


class Translator:
    """One direction of a trained model. It is deterministic, and safe to call from several threads."""

    def __init__(
        self, session: onnxruntime.InferenceSession, info: ModelInfo, graph_with_norms: bytes | None = None
    ) -> None:
        self.info = info
        self._session, self._graph_with_norms = session, graph_with_norms
        self._input_names = [found.name for found in session.get_inputs()]

    @property
    def conditions(self) -> tuple[Condition, ...]:
        return self.info.conditions

    def __call__(self, image: PictureSource, /, *, native: bool = False, **settings: Value) -> Samples:
        """Translate a path, a file's bytes, a Pillow image, or a uint8 or uint16 array, of any size.

        Returns a uint8 array (height, width, 3) of the input's size. A model trained on one-channel pictures
        gives (height, width), and one trained on 16 bits gives uint16. The picture is run at the scale that
        the model was trained for, unless `native`. Other keywords set the model's conditions.
        """
        output = self.translate(read_samples(image), settings, native=native)
        return output[..., 0] if self.info.channels == 1 else output

    def translate(self, picture: Samples, settings: Settings, *, native: bool = False) -> Samples:
        padded, size = self._prepare(picture, native)
        output = canvas.unpad(self._run_tiled(padded, settings), *size)
        return resize(np.ascontiguousarray(output), picture.shape[1], picture.shape[0])

    def steadied(
        self, pictures: Sequence[Samples], settings: Settings, *, native: bool = False
    ) -> "Translator":
        """A model whose norms, if it has any, keep the statistics of `pictures`, which are of one size."""
        return self._frozen(np.vstack([self._prepare(picture, native)[0] for picture in pictures]), settings)

    def _prepare(self, picture: Samples, native: bool) -> tuple[Samples, tuple[int, int]]:
        height, width = picture.shape[:2]
        size = (
            (width, height) if native else canvas.working_size(width, height, self.info.size, self.info.fit)
        )
        # A norm over one cell, or a reflection of one, is undefined.
        least = 8 if self.info.normalises else 1
        return canvas.pad(resize(picture, *size), self.info.multiple, least), size

    def _frozen(self, padded: Samples, settings: Settings) -> "Translator":
        if self._graph_with_norms is None:
            return self
        from sketchsmith import norms  # Only this needs the onnx package, which is slow to import.

        sample = canvas.pad(_mosaic(padded, PAPER_PIECE), self.info.multiple)
        inputs = self._inputs(sample, (0, 0, sample.shape[1], sample.shape[0]), settings)
        threads = self._session.get_session_options().intra_op_num_threads
        graph = norms.freeze(
            self._graph_with_norms, lambda probe: _open_session(probe, threads).run(None, inputs)
        )
        return Translator(_open_session(graph, threads), self.info)

    def _run_tiled(self, padded: Samples, settings: Settings) -> Samples:
        height, width = padded.shape[:2]
        piece = LEAN_PIECE if self.info.networks.get("generator", "lean") == "lean" else PAPER_PIECE
        if width * height <= max(piece, self.info.size, 1024 * self.info.normalises) ** 2:
            return self._run(padded, (0, 0, width, height), settings)
        model = self._frozen(padded, settings)
        margin = canvas.round_up(self.info.reach, self.info.multiple)
        tile = canvas.round_up(max(piece - 2 * margin, piece // 3), self.info.multiple)
        result = np.empty((height, width, self.info.channels), f"uint{self.info.bits}")
        for y, x in product(range(0, height, tile), range(0, width, tile)):
            left, top = max(0, x - margin), max(0, y - margin)
            box = (left, top, min(width, x + tile + margin), min(height, y + tile + margin))
            result[y : y + tile, x : x + tile] = model._run(padded, box, settings)[y - top :, x - left :][
                :tile, :tile
            ]
        return result

    def _run(self, padded: Samples, box: Box, settings: Settings) -> Samples:
        (planes,) = self._session.run(None, self._inputs(padded, box, settings))
        return canvas.to_pictures(planes, self.info.channels, self.info.bits)[0]

    def _inputs(self, padded: Samples, box: Box, settings: Settings) -> dict[str, np.ndarray]:
        left, top, right, bottom = box
        inputs = {
            "image": canvas.to_planes(padded[None, top:bottom, left:right]),
            "window": np.array([canvas.window(box, padded.shape[1], padded.shape[0])], np.float32),
            "conditions": np.array([encode_settings(self.conditions, settings)], np.float32),
        }
        return {name: inputs[name] for name in self._input_names}


def _mosaic(picture: Samples, side: int, bands: int = 12) -> Samples:
    """At most `side` pixels a side, cut evenly from all over the picture at its own scale."""
    for axis, length in enumerate(picture.shape[:2]):
        if length > side:
            starts = (np.arange(bands) + 0.5) * length / bands - side / bands / 2
            picture = picture.take((starts.astype(int)[:, None] + np.arange(side // bands)).ravel(), axis)
    return picture
