"""What `info` says of a model: what it takes and gives, how it was trained, and what it scored."""

import json
import math
from dataclasses import dataclass
from typing import Any

import onnx
from google.protobuf.message import DecodeError

from sketchsmith.errors import SketchsmithError
from sketchsmith.inference.encoding import Encoding
from sketchsmith.inference.model_file import EXPORT_KEY, METADATA_KEY, ModelInfo, find_model
from sketchsmith.inference.training_record import TrainingRecord
from sketchsmith.utils import notebooks
from sketchsmith.utils.files import PathLike

_SCORE_TITLES = {
    "psnr": "PSNR",
    "ssim": "SSIM",
    "iou": "IoU",
    "distance": "feature distance",
    "style": "style distance",
    "change": "median change in levels",
}


@dataclass(frozen=True, repr=False)
class ModelCard:
    model: ModelInfo
    training: TrainingRecord | None
    """Imported models have none, and nor do those of earlier versions."""
    parameters: int
    file_bytes: int
    exported: str | None = None
    """How to call it, if `export` wrote it."""

    def as_json(self) -> dict[str, Any]:
        model, training = self.model, self.training
        names = training.names if training and training.names else (None, None)
        return {
            **model.model_dump(mode="json", exclude={"channels", "bits", "networks"}),
            "input": {"name": names[0], **model.input.model_dump(mode="json")},
            "output": {"name": names[1], **model.output.model_dump(mode="json")},
            "varies": model.varies,
            "generator": model.networks.get("generator"),
            "parameters": self.parameters,
            "bytes": self.file_bytes,
            "training": training and training.model_dump(mode="json", exclude={"names", "scores"}),
            "scores": training and training.scores,
            "exported": self.exported,
        }

    def as_text(self) -> str:
        # A model may come from anyone, and its words must not steer the terminal.
        lines = (f"{title + ':':12}{text}" for title, text in self._rows())
        return "\n".join("".join(one if one.isprintable() else "?" for one in line) for line in lines)

    def __repr__(self) -> str:
        return self.as_text()

    def _repr_html_(self) -> str:
        return notebooks.table(self._rows(), header=False)

    def _rows(self) -> list[tuple[str, str]]:
        model, training = self.model, self.training
        source, target = (training and training.names) or model.direction.split("to")
        size = (
            "its input's size"
            if model.magnification == 1
            else f"{model.magnification:.3g} times its input's size"
        )
        conditions = (f"{one.describe()}, by default {one.default}" for one in model.conditions)
        generator = model.networks.get("generator", "unknown")
        rows = {
            "Takes": _describe_side(source, model.input),
            "Gives": f"{_describe_side(target, model.output)}, at {size}",
            "Works": _describe_work(model),
            "Varies": "by seed" * model.varies + ", or like a reference picture" * model.has_style,
            "Conditions": "; ".join(conditions),
            "Network": f"{generator}, {self.parameters:,} parameters, {self.file_bytes / 1e6:.2f} MB",
            "Method": f"{model.method}, {model.direction}",
            **(_describe_training(training) if training else {"Trained": "The file does not say."}),
            "Exported": self.exported,
        }
        return [(title, text) for title, text in rows.items() if text]


def info(model: PathLike, *, reverse: bool = False) -> ModelCard:
    """Describe a run folder, an ONNX file, hf://owner/name or a URL, without running it."""
    path = find_model(model, reverse)
    content = path.read_bytes()
    try:
        graph = onnx.load_model_from_string(content)
        metadata = {entry.key: entry.value for entry in graph.metadata_props}
        exported = json.loads(metadata.pop(EXPORT_KEY, "{}"))
        if exported:
            metadata[METADATA_KEY] = json.dumps(exported["model"])
    except (DecodeError, ValueError, KeyError, TypeError) as error:
        raise SketchsmithError(f"{path} is not an ONNX model, or is damaged.") from error
    return ModelCard(
        ModelInfo.from_metadata(metadata, path),
        TrainingRecord.from_metadata(metadata, path),
        exported.get("parameters") or count_parameters(graph),
        len(content),
        graph.doc_string if exported else None,
    )


def count_parameters(model: onnx.ModelProto) -> int:
    used = {name for node in model.graph.node for name in node.input}
    weights = (one for one in model.graph.initializer if one.name in used)
    return sum(math.prod(one.dims) for one in weights if one.data_type == onnx.TensorProto.FLOAT)


def _describe_side(name: str, encoding: Encoding) -> str:
    return f"{name}: {encoding.describe()}"


def _describe_work(model: ModelInfo) -> str:
    scale = {
        "none": "pixel for pixel",
        "area": f"at about {model.size} px, in the picture's own shape",
        "square": f"at {model.size}x{model.size} px",
    }[model.fit]
    return scale + ", and carries the input's fine detail over" * bool(model.detail_gain)


def _describe_training(record: TrainingRecord) -> dict[str, str | None]:
    data = f"{record.examples:,} {'pairs' if record.paired else 'unpaired pictures'}"
    pictures = (
        f"{record.scored} {'held-out' if record.held_out else 'training'} picture{'s' * (record.scored > 1)}"
    )
    size = "full size" if record.delivered else "the working size"
    return {
        "Trained": f"{'fine-tuned ' * record.fine_tuned}on {data} for {record.steps:,} steps, with the "
        f"{record.preset} preset, a budget of {record.budget} and seed {record.seed}, by sketchsmith "
        f"{record.sketchsmith}. The weights are from step {record.best_step:,}.",
        "Losses": ", ".join(f"{name} {weight:g}" for name, weight in record.losses.items()),
        "Scores": f"{_list(record.scores)}, on {pictures} at {size}",
        "Baseline": (record.doing_nothing and f"{_list(record.doing_nothing)}, for doing nothing") or None,
    }


def _list(scores: dict[str, float]) -> str:
    return ", ".join(f"{title} {scores[name]:.4g}" for name, title in _SCORE_TITLES.items() if name in scores)
