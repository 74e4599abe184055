"""A loaded model: scale, pad, tile, run and crop, on ONNX Runtime."""

from collections.abc import Sequence
from itertools import product

import numpy as np

from sketchsmith.errors import SketchsmithError
from sketchsmith.images import PictureSource, Samples, read_samples, resize
from sketchsmith.inference import canvas
from sketchsmith.inference.conditions import Condition, ConditionValues, Value, encode_conditions
from sketchsmith.inference.model_file import ModelInfo, find_model
from sketchsmith.inference.session import Placement, Session
from sketchsmith.utils.files import PathLike

_STATISTICS_SIDE = 576

Box = tuple[int, int, int, int]


def load(
    model: PathLike, *, reverse: bool = False, threads: int = 0, device: str | None = None
) -> "Translator":
    """Open a run folder or an ONNX file. `threads` is for each picture, and 0 means every core.

    `device` is cpu or gpu. By default, a GPU is used if ONNX Runtime was installed with one.
    """
    path = find_model(model, reverse)
    graph = path.read_bytes()
    try:
        session = Session(graph, Placement(threads, device))
    except SketchsmithError:
        raise
    except Exception as error:  # ONNX Runtime's errors share no narrower base class.
        raise SketchsmithError(f"{path} is not an ONNX model, or is damaged.") from error
    info = ModelInfo.from_metadata(session.metadata, path)
    if _gains_by_rewriting(info, session):
        session = _rewritten(graph, session.placement)
    return Translator(session, info, graph if info.normalises else None)


def _gains_by_rewriting(info: ModelInfo, session: Session) -> bool:
    return info.rewrite is not None and session.on_cpu


def _rewritten(graph: bytes, placement: Placement) -> Session:
    from sketchsmith.inference.rewrites import resnet  # It needs the onnx package, which is slow to import.

    fast, constants = resnet.accelerate(graph)
    return Session(fast, placement, constants)


class Translator:
    """One direction of a trained model. It is deterministic, and safe to call from several threads."""

    def __init__(self, session: Session, info: ModelInfo, graph_with_norms: bytes | None = None) -> None:
        self.info = info
        self._session, self._graph_with_norms = session, graph_with_norms

    @property
    def conditions(self) -> tuple[Condition, ...]:
        return self.info.conditions

    def __call__(self, image: PictureSource, /, *, native: bool = False, **conditions: Value) -> Samples:
        """Translate a path, a file's bytes, a Pillow image, or a uint8 or uint16 array, of any size.

        Returns a uint8 array (height, width, 3) of the input's size. A model trained on one-channel pictures
        gives (height, width), and one trained on 16 bits gives uint16. The picture is run at the scale that
        the model was trained for, unless `native`. Other keywords set the model's conditions.
        """
        output = self.translate(read_samples(image), conditions, native=native)
        return output[..., 0] if self.info.channels == 1 else output

    def translate(self, picture: Samples, conditions: ConditionValues, *, native: bool = False) -> Samples:
        padded, size = self._prepare(picture, native)
        output = canvas.unpad(self._run_tiled(padded, conditions), *size)
        return resize(np.ascontiguousarray(output), picture.shape[1], picture.shape[0])

    def steadied(
        self, pictures: Sequence[Samples], conditions: ConditionValues, *, native: bool = False
    ) -> "Translator":
        """A model whose norms, if it has any, keep the statistics of `pictures`, which are of one size."""
        return self._frozen(
            np.vstack([self._prepare(picture, native)[0] for picture in pictures]), conditions
        )

    def _prepare(self, picture: Samples, native: bool) -> tuple[Samples, tuple[int, int]]:
        height, width = picture.shape[:2]
        size = (
            (width, height) if native else canvas.working_size(width, height, self.info.size, self.info.fit)
        )
        # A norm over one cell, or a reflection of one, is undefined.
        least = 8 if self.info.normalises else 1
        return canvas.pad(resize(picture, *size), self.info.multiple, least), size

    def _frozen(self, padded: Samples, conditions: ConditionValues) -> "Translator":
        if self._graph_with_norms is None:
            return self
        from sketchsmith.inference.rewrites import instance_norm  # It too needs the onnx package.

        sample = canvas.pad(_mosaic(padded, _STATISTICS_SIDE), self.info.multiple)
        inputs = model_inputs(sample, (0, 0, sample.shape[1], sample.shape[0]), self.info, conditions)
        placement = self._session.placement
        graph = instance_norm.freeze(
            self._graph_with_norms, lambda probe: Session(probe, placement).run(inputs)
        )
        opener = _rewritten if _gains_by_rewriting(self.info, self._session) else Session
        return Translator(opener(graph, placement), self.info)

    def _run_tiled(self, padded: Samples, conditions: ConditionValues) -> Samples:
        height, width = padded.shape[:2]
        piece = self.info.tile
        if width * height <= max(piece, self.info.size, 1024 * self.info.normalises) ** 2:
            return self._run(padded, (0, 0, width, height), conditions)
        model = self._frozen(padded, conditions)
        margin = canvas.round_up(self.info.reach, self.info.multiple)
        tile = canvas.round_up(max(piece - 2 * margin, piece // 3), self.info.multiple)
        result = np.empty((height, width, self.info.channels), f"uint{self.info.bits}")
        for y, x in product(range(0, height, tile), range(0, width, tile)):
            left, top = max(0, x - margin), max(0, y - margin)
            box = (left, top, min(width, x + tile + margin), min(height, y + tile + margin))
            result[y : y + tile, x : x + tile] = model._run(padded, box, conditions)[y - top :, x - left :][
                :tile, :tile
            ]
        return result

    def _run(self, padded: Samples, box: Box, conditions: ConditionValues) -> Samples:
        (output,) = self._session.run(model_inputs(padded, box, self.info, conditions))
        return canvas.from_nchw(output, self.info.channels, self.info.bits)[0]


def model_inputs(
    padded: Samples, box: Box, info: ModelInfo, conditions: ConditionValues
) -> dict[str, np.ndarray]:
    """All that a generator may take, for the part `box` of a picture."""
    left, top, right, bottom = box
    return {
        "image": canvas.to_nchw(padded[None, top:bottom, left:right]),
        "window": np.array([canvas.window(box, padded.shape[1], padded.shape[0])], np.float32),
        "conditions": np.array([encode_conditions(info.conditions, conditions)], np.float32),
    }


def _mosaic(picture: Samples, side: int, bands: int = 12) -> Samples:
    """At most `side` pixels a side, cut evenly from all over the picture at its own scale."""
    for axis, length in enumerate(picture.shape[:2]):
        if length > side:
            starts = (np.arange(bands) + 0.5) * length / bands - side / bands / 2
            picture = picture.take((starts.astype(int)[:, None] + np.arange(side // bands)).ravel(), axis)
    return picture
