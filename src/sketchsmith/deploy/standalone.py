"""A model with all that `translate` does inside it, in each of the forms that `export` writes."""

import json
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import onnx

from sketchsmith.deploy.graph import encoding
from sketchsmith.deploy.graph.builder import Graph, Value
from sketchsmith.deploy.graph.folding import fold_constants
from sketchsmith.deploy.graph.planes import Levels, Size
from sketchsmith.deploy.graph.translation import translate
from sketchsmith.deploy.options import ExportOptions
from sketchsmith.errors import SketchsmithError
from sketchsmith.images import Raster, Samples, resize
from sketchsmith.inference import variation
from sketchsmith.inference.conditions import ConditionValues, encode_conditions
from sketchsmith.inference.encoding import Encoding
from sketchsmith.inference.model_card import count_parameters
from sketchsmith.inference.model_file import EXPORT_KEY
from sketchsmith.inference.session import Placement, Session
from sketchsmith.inference.training_record import RECORD_KEY
from sketchsmith.inference.translator import Inputs, Translator, choose_scale, load, model_inputs

_TRIAL_SIZE = (75, 52)
# A value on the very edge between two levels or two classes may fall on either side.
_MOST_STRAYS = 0.001


@dataclass(frozen=True)
class Standalone:
    network: onnx.ModelProto
    translator: Translator
    conditions: ConditionValues
    scale: float | None

    @classmethod
    def of(cls, file: Path, options: ExportOptions) -> Standalone:
        translator = load(file, device="cpu").varied(options["seed"], options["like"])
        conditions, scale = options["settings"] or {}, choose_scale(options["native"], options["scale"])
        encode_conditions(translator.conditions, conditions)  # Refuses a bad one.
        return cls(onnx.load_model_from_string(file.read_bytes()), translator, conditions, scale)

    def of_any_size(self) -> bytes:
        """(height, width, channels) in and out, in the pictures' own types."""
        graph, info = Graph(self.network), self.translator.info
        levels = self._take_pixels(graph, info.input.channels)
        result = translate(levels, info, self.scale, self._told(graph))
        samples = encoding.decode(result, info.output, as_float=False).transpose(1, 2, 0)
        sides = ("height", "width") if info.magnification == 1 else ("new_height", "new_width")
        model = graph.model(samples, [*sides, info.output.channels])
        usage = " ".join(
            f"{name} is {one.dtype} (height, width, {one.channels}){_channel_order(one)}."
            for name, one in (("image", info.input), ("output", info.output))
        )
        content = self._labelled(model, usage)
        trial = self._trial_picture(*_TRIAL_SIZE)
        self._require_same(_run(content, {"image": trial.samples}), self._translated(trial).samples)
        return content

    def of_fixed_size(self, width: int, height: int) -> bytes:
        """float32 (1, channels, height, width) in and out."""
        graph, info = Graph(self.network), self.translator.info
        source, target = info.input, info.output
        planes = graph.input("image", np.float32, [1, source.channels, height, width]).squeeze(0)
        if source.white:
            planes = (planes * source.white).round().clip(0, source.white)
        size = Size(graph.value(float(height)), graph.value(float(width)))
        levels = encoding.encode(planes, source.channels, size, source, strict=False)
        planes = encoding.decode(
            translate(levels, info, self.scale, self._told(graph)), target, as_float=True
        )

        trial = self._trial_picture(width, height)
        expected = self._translated(trial).samples
        image = np.float32(trial.samples.transpose(2, 0, 1)[None] / (source.white or 1))
        shape = (1, target.channels, *expected.shape[:2])
        model = graph.model((planes / target.white if target.white else planes).unsqueeze(0), shape)
        fold_constants(model, np.asarray(image))
        usage = " ".join(
            f"{name} is float32 {form}{_channel_order(one)}, {_float_range(one)}."
            for name, one, form in (("image", source, image.shape), ("output", target, shape))
        )
        content = self._labelled(model, usage)
        actual = _run(content, {"image": np.asarray(image)})[0].transpose(1, 2, 0) * (target.white or 1)
        self._require_same(actual.round() if target.white else actual, expected)
        return content

    def for_a_page(self, answers: int) -> bytes:
        """8-bit colour in and out. It also takes `conditions`, and which of `answers` seeds to follow."""
        graph, info = Graph(self.network), self.translator.info
        levels = self._take_pixels(graph, page_channels(info.input))
        told = self._told(graph)
        if "conditions" in told:
            width = sum(one.width for one in info.conditions)
            told["conditions"] = graph.input("conditions", np.float32, [1, width])
        if info.varies:
            answer, first = graph.input("answer", np.int32, []), self.translator.seed
            each = [self._constants((first + number) % variation.SEEDS) for number in range(answers)]
            for name in sorted(each[0].keys() - {"conditions"}):
                told[name] = graph.value(np.stack([one[name] for one in each])).take(answer, 0)
        result, target = translate(levels, info, self.scale, told), info.output
        if target.classes:
            planes = encoding.look_up(encoding.nearest(result.planes, target.codes), target.colours, np.uint8)
        else:
            planes = encoding.decode(result, target, as_float=False)
        model = graph.model(planes.transpose(1, 2, 0), ["new_height", "new_width", "channels"])
        content = self._labelled(model, "For the page beside it, which gives it its inputs.")

        trial = self._trial_picture(
            *_TRIAL_SIZE, Encoding(channels=page_channels(info.input), layout=info.input.layout)
        )
        expected = self._translated(trial)
        inputs = self._constants(self.translator.seed) | {
            "image": trial.samples,
            "answer": np.zeros((), np.int32),
        }
        self._require_same(
            _run(content, inputs), target.view(expected) if target.classes else expected.samples
        )
        return content

    def _take_pixels(self, graph: Graph, channels: int) -> Levels:
        source = self.translator.info.input
        image = graph.input("image", source.dtype, ["height", "width", channels])
        shape = image.op("Shape", dtype=np.int64).cast(np.float64)
        size = Size(shape.take(0, 0), shape.take(1, 0))
        return encoding.encode(image.transpose(2, 0, 1), channels, size, source, strict=True)

    def _constants(self, seed: int) -> Inputs:
        """The generator's inputs that do not depend on the picture. The noise is one tile of it."""
        translator = self.translator
        side = variation.NOISE_PERIOD * variation.NOISE_CELL
        inputs = model_inputs(
            np.zeros((side, side, 1), np.uint8), None, translator.info, self.conditions, seed
        )
        inputs |= translator.fixed_inputs
        return {
            name: one for name, one in inputs.items() if name != "image" and translator.session.takes(name)
        }

    def _told(self, graph: Graph) -> dict[str, Value]:
        return {name: graph.value(one) for name, one in self._constants(self.translator.seed).items()}

    def _labelled(self, model: onnx.ModelProto, usage: str) -> bytes:
        translator = self.translator
        chosen = {one.name: self.conditions.get(one.name, one.default) for one in translator.conditions}
        chosen |= {"seed": translator.seed} if translator.info.varies else {}
        chosen |= {"scale": self.scale} if self.scale else {}
        inside = ", ".join(f"{name} = {value}" for name, value in chosen.items())
        model.doc_string = usage + (f" It holds {inside}." if inside else "")
        exported = {"model": translator.info.model_dump(), "parameters": count_parameters(self.network)}
        record = {one.key: one.value for one in self.network.metadata_props if one.key == RECORD_KEY}
        onnx.helper.set_model_props(model, record | {EXPORT_KEY: json.dumps(exported)})
        return model.SerializeToString()

    def _trial_picture(self, width: int, height: int, kind: Encoding | None = None) -> Raster:
        kind = kind or self.translator.info.input
        blots = np.random.default_rng(0).uniform(-0.8, 0.8, (6, 6, kind.width)).astype(np.float32)
        return kind.decode(kind.to_levels(resize(blots, width, height).transpose(2, 0, 1)[None]))

    def _translated(self, picture: Raster) -> Raster:
        return self.translator.translate(picture, self.conditions, scale=self.scale)

    def _require_same(self, actual: Samples, expected: Samples) -> None:
        target = self.translator.info.output
        span = np.subtract(target.high, target.low) if target.low else 2**target.bits - 1
        whole = np.issubdtype(target.dtype, np.integer)
        level = 0 if target.classes else np.maximum(span / 255, int(whole))
        same_shape = actual.shape == expected.shape
        if not (same_shape and (np.abs(actual.astype(float) - expected) <= level).mean() >= 1 - _MOST_STRAYS):
            raise SketchsmithError("The exported model differs from translate, so it was not written.")


def page_channels(source: Encoding) -> int:
    return 4 if source.layout == "alpha" else 3


def _channel_order(kind: Encoding) -> str:
    names = {3: ", in RGB", 4: ", in RGBA"} if kind.layout in ("picture", "alpha") else {}
    return names.get(kind.channels, "")


def _float_range(kind: Encoding) -> str:
    return "from 0 to 1" if kind.white else "in its own units"


def _run(model: bytes, inputs: Inputs) -> np.ndarray:
    return Session(model, Placement(device="cpu")).run(inputs)[0]
