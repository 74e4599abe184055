"""A loaded model: scale, pad, tile, run and crop, on ONNX Runtime."""

from collections.abc import Mapping
from itertools import product

import numpy as np
import onnxruntime

from sketchsmith import canvas
from sketchsmith.conditions import Condition, Value, encode_settings
from sketchsmith.errors import SketchsmithError
from sketchsmith.files import PathLike
from sketchsmith.images import Picture, PictureSource, read_image, resize
from sketchsmith.model_file import ModelInfo, find_model

TILE = 1024
MAX_UNTILED_PIXELS = 2048 * 2048


def load(model: PathLike, *, reverse: bool = False, threads: int = 0) -> "Translator":
    """Open a run folder or an ONNX file. `threads` is for each picture, and 0 means every core."""
    path = find_model(model, reverse)
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = threads
    options.log_severity_level = 4
    # Between pictures, idle threads would spin on the cores that decode and encode them.
    options.add_session_config_entry("session.force_spinning_stop", "1")
    try:
        session = onnxruntime.InferenceSession(path.read_bytes(), options, ["CPUExecutionProvider"])
    except Exception as error:  # ONNX Runtime's errors share no narrower base class.
        raise SketchsmithError(f"{path} is not an ONNX model, or is damaged.") from error
    return Translator(session, ModelInfo.from_metadata(session.get_modelmeta().custom_metadata_map, path))


class Translator:
    """One direction of a trained model. It is deterministic, and safe to call from several threads."""

    def __init__(self, session: onnxruntime.InferenceSession, info: ModelInfo) -> None:
        self.info = info
        self._session = session
        self._input_names = [found.name for found in session.get_inputs()]

    @property
    def conditions(self) -> tuple[Condition, ...]:
        return self.info.conditions

    def __call__(self, image: PictureSource, /, *, native: bool = False, **settings: Value) -> Picture:
        """Translate a path, a file's bytes, a Pillow image or a uint8 array of any size.

        Returns a uint8 array (height, width, 3) of the input's size. The picture is run at the scale that
        the model was trained for, unless `native`. Other keywords set the model's conditions.
        """
        return self.translate(read_image(image), settings, native=native)

    def translate(self, picture: Picture, settings: Mapping[str, Value], *, native: bool = False) -> Picture:
        steering = np.array([encode_settings(self.conditions, settings)], np.float32)
        height, width = picture.shape[:2]
        size = (
            (width, height) if native else canvas.working_size(width, height, self.info.size, self.info.fit)
        )
        padded = canvas.pad(resize(picture, *size), self.info.multiple, least=2 * self.info.multiple * native)
        return resize(
            np.ascontiguousarray(canvas.unpad(self._run_tiled(padded, steering), *size)), width, height
        )

    def _run_tiled(self, padded: Picture, steering: np.ndarray) -> Picture:
        height, width = padded.shape[:2]
        if self.info.reach is None and width * height > max(MAX_UNTILED_PIXELS, self.info.size**2):
            raise SketchsmithError(
                f"This model normalises over the whole picture, so at native size it takes at most "
                f"{MAX_UNTILED_PIXELS:,} pixels. Translate at the model's own scale instead."
            )
        if self.info.reach is None or width * height <= TILE * TILE:
            return self._run(padded, (0, 0, width, height), steering)
        margin = canvas.round_up(self.info.reach, self.info.multiple)
        result = np.empty_like(padded)
        for y, x in product(range(0, height, TILE), range(0, width, TILE)):
            left, top = max(0, x - margin), max(0, y - margin)
            box = (left, top, min(width, x + TILE + margin), min(height, y + TILE + margin))
            result[y : y + TILE, x : x + TILE] = self._run(padded, box, steering)[y - top :, x - left :][
                :TILE, :TILE
            ]
        return result

    def _run(self, padded: Picture, box: tuple[int, int, int, int], steering: np.ndarray) -> Picture:
        left, top, right, bottom = box
        inputs = {
            "image": canvas.to_planes(padded[None, top:bottom, left:right]),
            "window": np.array([canvas.window(box, padded.shape[1], padded.shape[0])], np.float32),
            "conditions": steering,
        }
        (planes,) = self._session.run(None, {name: inputs[name] for name in self._input_names})
        return canvas.to_pictures(planes)[0]
