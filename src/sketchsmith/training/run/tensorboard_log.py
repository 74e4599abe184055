"""The metrics log, as TensorBoard event files."""

import io
import time
from pathlib import Path

from tensorboard.compat.proto.event_pb2 import Event
from tensorboard.summary.writer.record_writer import RecordWriter

from sketchsmith.data.domains import DIRECTION_TO
from sketchsmith.training.run.state import ValidationResult
from sketchsmith.utils.files import write_atomically


def write_events(folder: Path, index: int, result: ValidationResult) -> None:
    """One whole file for each validation, so a crash leaves no half file and a resumed run no duplicate."""
    event = Event(wall_time=time.time(), step=result.step)
    for name, value in result.losses.items():
        event.summary.value.add(tag=f"loss/{name}", simple_value=value)
    for domain, scores in result.scores.items():
        for name, value in scores.items():
            event.summary.value.add(tag=f"{DIRECTION_TO[domain]}/{name}", simple_value=value)
    content = io.BytesIO()
    for entry in (Event(wall_time=event.wall_time, file_version="brain.Event:2"), event):
        RecordWriter(content).write(entry.SerializeToString())
    write_atomically(folder / f"events.out.tfevents.{index:010d}", content.getvalue())
