"""A loaded model: scale, pad, tile, run and crop, on ONNX Runtime."""

import copy
import math
from collections.abc import Sequence
from itertools import product
from typing import Any

import numpy as np

from sketchsmith.errors import SketchsmithError
from sketchsmith.images import MAX_PIXELS, PictureSource, Raster, Samples, read_raster, resize
from sketchsmith.images.stacks import read_any
from sketchsmith.inference import canvas, variation
from sketchsmith.inference.callers import answer_in_kind
from sketchsmith.inference.conditions import Condition, ConditionValues, encode_conditions
from sketchsmith.inference.detail import enlarge_with_detail
from sketchsmith.inference.model_file import ModelInfo, find_model
from sketchsmith.inference.session import Placement, Session
from sketchsmith.utils.files import PathLike

SCALE_RANGE = (0.05, 8)
WHOLE_PICTURE_INPUTS = ("statistics", "overview")

_NORM_SAMPLE_SIDE = 576

Box = tuple[int, int, int, int]
Inputs = dict[str, np.ndarray]


def load(
    model: PathLike, *, reverse: bool = False, threads: int = 0, device: str | None = None
) -> Translator:
    """Open a run folder, an ONNX file, hf://owner/name or a URL.

    `threads` is for each picture, and 0 means every core. `device` is cpu or gpu. By default, a GPU is used
    if ONNX Runtime was installed with one.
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
        self.info, self.session = info, session
        self._graph_with_norms = graph_with_norms
        self.seed = 0
        self.fixed_inputs: Inputs = {}
        """What every picture is told, in place of what it would be told by itself."""

    @property
    def conditions(self) -> tuple[Condition, ...]:
        return self.info.conditions

    def __call__(self, image: Any, /, *, native: bool = False, **conditions: Any) -> Any:
        """Translate a path, a file's bytes, a Pillow image, an array or a tensor, of any size, or a batch.

        Returns an array (height, width, channels) of the training targets' type, or (height, width) for one
        channel. A tensor, a batch or a list gives the same, and floats from 0 to 1 give such floats.

        The picture is run at the scale that the model was trained for, unless `native`, or `scale`
        times its own. `seed` and `like` are those of `varied`. Other keywords set the model's conditions.
        """
        own = {condition.name for condition in self.conditions}
        scale, seed, like = (
            None if name in own else conditions.pop(name, None) for name in ("scale", "seed", "like")
        )
        scale = choose_scale(native, None if scale is None else float(scale))
        model = self.varied(seed, like)
        return answer_in_kind(image, self.info, lambda one: model.translate(one, conditions, scale=scale))

    def varied(self, seed: int | None = None, like: PictureSource | None = None) -> Translator:
        """The same model, giving the answers of `seed`, in the colours and grain of the picture `like`."""
        model = copy.copy(self)
        if seed is not None:
            model.seed = variation.require_seed(seed)
        if like is not None:
            if not self.info.has_style:
                raise SketchsmithError(
                    "This model has no style code, so it cannot be made like a picture. "
                    "Models that invent their colours have one, such as those of csgan-plus."
                )
            look = variation.look(self.info.output.encode(self.info.output.from_unit_range(read_any(like))))
            model.fixed_inputs = self.fixed_inputs | {
                "look": look[None],
                "likeness": np.ones((1, 1), np.float32),
            }
        return model

    def translate(
        self, picture: PictureSource, conditions: ConditionValues, *, scale: float | None = None
    ) -> Raster:
        """`scale` is a share of the picture's own size to work at, in place of the model's size."""
        raster, info = read_raster(picture), self.info
        width, height = (max(1, round(side * info.magnification)) for side in raster.size)
        levels = self._encode(raster)
        small = self._at_working_size(levels, scale)
        output = canvas.unpad(self._run_tiled(small, conditions), small.shape[1], small.shape[0])
        if info.detail_gain and small.shape[0] < levels.shape[0] and small.shape[1] < levels.shape[1]:
            output = enlarge_with_detail(output, small, levels, info.detail_gain)
        return info.output.decode(resize(np.ascontiguousarray(output), width, height)).in_place_of(raster)

    def steadied(
        self, pictures: Sequence[Samples], conditions: ConditionValues, *, scale: float | None = None
    ) -> Translator:
        """A model that treats every picture by the statistics of `pictures`, which are of one size."""
        small = [self._at_working_size(self._encode(read_raster(one)), scale) for one in pictures]
        padded = np.vstack([self._pad(one) for one in small])
        told = self._told(np.vstack(small), self._pad(small[0]))
        steady = copy.copy(self._frozen(padded, conditions, told))
        steady.seed, steady.fixed_inputs = self.seed, told
        return steady

    def _told(self, levels: Samples, padded: Samples) -> Inputs:
        """What each tile is told about the whole picture."""
        wanted = [
            name
            for name in WHOLE_PICTURE_INPUTS
            if self.session.takes(name) and name not in self.fixed_inputs
        ]
        return whole_picture_inputs(levels, padded, self.info, wanted) | self.fixed_inputs

    def _encode(self, raster: Raster) -> Samples:
        if math.prod(raster.size) * self.info.magnification**2 > MAX_PIXELS:
            raise SketchsmithError(f"The output would be over the limit of {MAX_PIXELS:,} pixels.")
        return self.info.input.encode(raster)

    def _at_working_size(self, levels: Samples, scale: float | None) -> Samples:
        height, width = (round(side * max(1, self.info.magnification)) for side in levels.shape[:2])
        if scale is None:
            return resize(levels, *canvas.working_size(width, height, self.info.size, self.info.fit))
        if width * height * scale**2 > MAX_PIXELS:
            raise SketchsmithError(f"At that scale it would be over the limit of {MAX_PIXELS:,} pixels.")
        return resize(levels, max(1, round(width * scale)), max(1, round(height * scale)))

    def _pad(self, levels: Samples) -> Samples:
        return canvas.pad(levels, self.info.multiple, self.info.least_side)

    def _frozen(self, padded: Samples, conditions: ConditionValues, told: Inputs) -> Translator:
        if self._graph_with_norms is None:
            return self
        from sketchsmith.inference.rewrites import instance_norm  # It too needs the onnx package.

        sample = canvas.pad(_mosaic(padded, _NORM_SAMPLE_SIDE), self.info.multiple)
        inputs = model_inputs(sample, None, self.info, conditions, self.seed) | told
        placement = self.session.placement
        graph = instance_norm.freeze(
            self._graph_with_norms, lambda probe: Session(probe, placement).run(inputs)
        )
        opener = _rewritten if _gains_by_rewriting(self.info, self.session) else Session
        return Translator(opener(graph, placement), self.info)

    def _run_tiled(self, levels: Samples, conditions: ConditionValues) -> Samples:
        info, padded = self.info, self._pad(levels)
        told = self._told(levels, padded)

        def run(model: Translator, box: Box | None) -> Samples:
            (output,) = model.session.run(model_inputs(padded, box, info, conditions, self.seed) | told)
            return info.output.to_levels(output)

        height, width = padded.shape[:2]
        if width * height <= info.untiled_pixels:
            return run(self, None)
        model = self._frozen(padded, conditions, told)
        margin = canvas.round_up(info.reach, info.multiple)
        tile = canvas.round_up(max(info.tile - 2 * margin, info.tile // 3), info.multiple)
        result = None
        for y, x in product(range(0, height, tile), range(0, width, tile)):
            left, top = max(0, x - margin), max(0, y - margin)
            part = run(model, (left, top, min(width, x + tile + margin), min(height, y + tile + margin)))
            if result is None:
                result = np.empty((height, width, part.shape[2]), part.dtype)
            result[y : y + tile, x : x + tile] = part[y - top :, x - left :][:tile, :tile]
        assert result is not None
        return result


def choose_scale(native: bool, scale: float | None) -> float | None:
    """`native` is a scale of 1."""
    if scale is not None and not SCALE_RANGE[0] <= scale <= SCALE_RANGE[1]:
        raise SketchsmithError(f"The scale must be from {SCALE_RANGE[0]} to {SCALE_RANGE[1]}, not {scale:g}.")
    if native and scale not in (None, 1):
        raise SketchsmithError("--native means a scale of 1. Give it or --scale, not both.")
    return 1 if native else scale


def model_inputs(
    padded: Samples, box: Box | None, info: ModelInfo, conditions: ConditionValues, seed: int = 0
) -> Inputs:
    """With `whole_picture_inputs`, all that a generator may take for a canvas or its part `box`."""
    left, top, right, bottom = box = box or (0, 0, padded.shape[1], padded.shape[0])
    inputs = {
        "image": canvas.to_nchw(padded[None, top:bottom, left:right], info.input.width),
        "window": np.array([canvas.window(box, padded.shape[1], padded.shape[0])], np.float32),
        "conditions": np.array([encode_conditions(info.conditions, conditions)], np.float32),
    }
    if info.varies:
        inputs["noise"], inputs["phases"] = variation.noise(seed, box)[None], variation.draws(seed)[1][None]
        inputs["look"], inputs["likeness"] = (
            np.zeros((1, width), np.float32) for width in (variation.LOOK_WIDTH, 1)
        )
    return inputs


def whole_picture_inputs(
    levels: Samples, padded: Samples, info: ModelInfo, names: Sequence[str] = WHOLE_PICTURE_INPUTS
) -> Inputs:
    makers = {"statistics": (canvas.statistics, levels), "overview": (variation.overview, padded)}
    return {
        name: make(pixels, info.input.width)[None] for name, (make, pixels) in makers.items() if name in names
    }


def _mosaic(picture: Samples, side: int, bands: int = 12) -> Samples:
    """At most `side` pixels a side, cut evenly from all over the picture at its own scale."""
    for axis, length in enumerate(picture.shape[:2]):
        if length > side:
            starts = (np.arange(bands) + 0.5) * length / bands - side / bands / 2
            picture = picture.take((starts.astype(int)[:, None] + np.arange(side // bands)).ravel(), axis)
    return picture
