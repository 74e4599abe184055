"""A loaded model: scale, pad, tile, run and crop, on ONNX Runtime."""

import copy
import math
from collections.abc import Generator, Iterable, Iterator, Sequence
from contextlib import closing
from typing import Any, NamedTuple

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
from sketchsmith.inference.tiling import Box, Patch, Tile, Tiling
from sketchsmith.utils.files import PathLike
from sketchsmith.utils.parallel import MOST_WORKERS, in_worker, map_in_order, raise_if_cancelled

SCALE_RANGE = (0.05, 8)
WHOLE_PICTURE_INPUTS = ("statistics", "overview")

_NORM_SAMPLE_SIDE = 576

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


class _Source(NamedTuple):
    raster: Raster
    levels: Samples
    small: Samples
    """The levels at the working size."""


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
        source = self._read(picture, scale)
        return self._deliver(source, self._run_tiled(source.small, conditions))

    def steadied(
        self, pictures: Sequence[Samples], conditions: ConditionValues, *, scale: float | None = None
    ) -> Translator:
        """A model that treats every picture by the statistics of `pictures`, which are of one size."""
        small = [self._read(one, scale).small for one in pictures]
        padded = np.vstack([self._pad(one) for one in small])
        told = self._told(np.vstack(small), self._pad(small[0]))
        steady = copy.copy(self._frozen(padded, conditions, told))
        steady.seed, steady.fixed_inputs = self.seed, told
        return steady

    def translate_frames(
        self, frames: Iterable[Samples], conditions: ConditionValues, *, scale: float | None = None
    ) -> Generator[Raster]:
        """A `steadied` model's answers to a clip. Frames run side by side, and only where they changed."""
        workers = self._runs_at_once
        session = self.session.shared_by(workers)

        def pairs() -> Iterator[tuple[_Source | None, _Source]]:
            before = None
            for frame in frames:
                source = self._read(frame, scale)
                yield before, source
                before = source

        def run(pair: tuple[_Source | None, _Source]) -> tuple[_Source, list[Patch]]:
            before, source = pair
            tiling = Tiling(self.info, source.small)
            tiles = tiling.tiles() if before is None else tiling.tiles_changed_since(before.small)
            return source, [
                self._run_tile(session, tiling, one, conditions, self.fixed_inputs) for one in tiles
            ]

        def patched(changes: Iterable[tuple[_Source, list[Patch]]]) -> Iterator[tuple[_Source, Samples]]:
            output = None
            for source, patches in changes:
                output = _pasted(patches, source.small, None if output is None else output.copy())
                yield source, output

        with closing(map_in_order(run, pairs(), workers, ahead=workers + 1)) as changes:
            yield from map_in_order(
                lambda pair: self._deliver(*pair), patched(changes), workers, ahead=workers
            )

    def _read(self, picture: PictureSource, scale: float | None) -> _Source:
        raster = read_raster(picture)
        levels = self._encode(raster)
        return _Source(raster, levels, self._at_working_size(levels, scale))

    def _deliver(self, source: _Source, output: Samples) -> Raster:
        (raster, levels, small), info = source, self.info
        width, height = (max(1, round(side * info.magnification)) for side in raster.size)
        if info.detail_gain and small.shape[0] < levels.shape[0] and small.shape[1] < levels.shape[1]:
            output = enlarge_with_detail(output, small, levels, info.detail_gain)
        return info.output.decode(resize(output, width, height)).in_place_of(raster)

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

    @property
    def _runs_at_once(self) -> int:
        """A thread for each piece never waits for another. But the networks with norms need much memory."""
        alone = in_worker() or self.info.normalises or not self.session.on_cpu
        return 1 if alone else min(self.session.placement.cores, MOST_WORKERS)

    def _run_tiled(self, levels: Samples, conditions: ConditionValues) -> Samples:
        tiling, padded = Tiling(self.info, levels), self._pad(levels)
        tiles, told = tiling.tiles(), self._told(levels, padded)
        model = self._frozen(padded, conditions, told) if len(tiles) > 1 else self
        del padded  # Each tile pads itself, so that this copy and the output are never both in memory.
        workers = min(self._runs_at_once, len(tiles))
        session = model.session.shared_by(workers)

        def run(tile: Tile) -> Patch:
            return self._run_tile(session, tiling, tile, conditions, told)

        with closing(map_in_order(run, tiles, workers, ahead=2 * workers)) as patches:
            return _pasted(patches, levels)

    def _run_tile(
        self, session: Session, tiling: Tiling, tile: Tile, conditions: ConditionValues, told: Inputs
    ) -> Patch:
        raise_if_cancelled()
        inputs = _piece_inputs(tiling.cut(tile), tile.seen, tiling.size, self.info, conditions, self.seed)
        (output,) = session.run(inputs | told)
        return tiling.patch(tile, output)


def _pasted(patches: Iterable[Patch], source: Samples, output: Samples | None = None) -> Samples:
    """The patches on `output`, or on a new picture as large as `source`."""
    for place, levels in patches:
        if output is None:
            output = np.empty((*source.shape[:2], levels.shape[2]), levels.dtype)
        output[place] = levels
    assert output is not None
    return output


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
    height, width = padded.shape[:2]
    left, top, right, bottom = box = box or (0, 0, width, height)
    return _piece_inputs(padded[top:bottom, left:right], box, (width, height), info, conditions, seed)


def _piece_inputs(
    piece: Samples, box: Box, size: tuple[int, int], info: ModelInfo, conditions: ConditionValues, seed: int
) -> Inputs:
    inputs = {
        "image": canvas.to_nchw(piece[None], info.input.width),
        "window": np.array([canvas.window(box, *size)], np.float32),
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
