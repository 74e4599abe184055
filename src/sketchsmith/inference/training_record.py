"""How a model was trained and what it scored. It travels in the model file, and holds no paths."""

import json
from pathlib import Path

from pydantic import BaseModel

from sketchsmith.utils.files import write_atomically
from sketchsmith.utils.validation import validate

RECORD_KEY = "sketchsmith.training"


class TrainingRecord(BaseModel, frozen=True):
    """Running a model needs none of it, so keys that a later version adds are ignored."""

    sketchsmith: str
    """The version that trained it."""
    preset: str
    budget: str
    steps: int
    best_step: int
    seed: int
    losses: dict[str, float]
    fine_tuned: bool
    paired: bool
    examples: int
    """Pairs, or else the pictures of both sides."""
    names: tuple[str, str] | None = None
    """Of the input's and the output's folders, if they say more than A and B."""
    held_out: bool
    """If not, the scores are of training pictures."""
    scored: int
    delivered: bool
    """Whether the scores are of what `translate` writes. If not, they are from validation."""
    scores: dict[str, float]
    doing_nothing: dict[str, float] | None = None

    @classmethod
    def from_metadata(cls, metadata: dict[str, str], source: object) -> TrainingRecord | None:
        if RECORD_KEY not in metadata:
            return None
        try:
            values = json.loads(metadata[RECORD_KEY])
        except ValueError:
            values = metadata[RECORD_KEY]
        return validate(cls, values, f"{source}'s training record")


def add_record(model: Path, record: TrainingRecord) -> None:
    import onnx  # Imported late: it is slow to load.

    graph = onnx.load_model_from_string(model.read_bytes())
    metadata = {entry.key: entry.value for entry in graph.metadata_props}
    onnx.helper.set_model_props(graph, metadata | {RECORD_KEY: record.model_dump_json()})
    write_atomically(model, graph.SerializeToString())
