"""Conditions from an image folder's metadata.jsonl: one JSON object for each line, with a `file_name`."""

import json
import math
import statistics
from collections import Counter
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from sketchsmith.errors import SketchsmithError, name_some
from sketchsmith.inference.conditions import Condition
from sketchsmith.utils.files import read_text, stem_key

MAX_CHOICES = 32

Row = dict[str, Any]


def read_rows(folder: Path, files: Sequence[Path]) -> list[Row]:
    """The columns of each file. They are empty if the folder has no metadata."""
    path = folder / "metadata.jsonl"
    if not path.is_file():
        return [{} for _ in files]
    rows: dict[str, Row] = {}
    for number, line in enumerate(read_text(path).split("\n"), 1):
        if line.strip():
            try:
                row = json.loads(line)
                name = stem_key(Path(row.pop("file_name").replace("\\", "/")))
            except (ValueError, KeyError, TypeError, AttributeError) as error:
                raise SketchsmithError(
                    f'{path}, line {number}: expected a JSON object with a "file_name".'
                ) from error
            if rows.setdefault(name, row) != row:
                raise SketchsmithError(
                    f"{path}, line {number}: an earlier line has other values for that file."
                )
    keys = {file: stem_key(file, folder) for file in files}
    if missing := [file.name for file, key in keys.items() if key not in rows]:
        raise SketchsmithError(f"{path} has no line for {name_some(missing)}.")
    return [rows[keys[file]] for file in files]


def find_conditions(
    rows: Sequence[Row], files: Sequence[Path], wanted: Sequence[str] | None
) -> tuple[list[Condition], list[str]]:
    """The columns that can steer, and a note on each one that cannot."""
    conditions, notes = [], []
    for name in sorted({name for row in rows for name in row}):
        if wanted is not None and name not in wanted:
            continue
        values = [row.get(name) for row in rows]
        if reason := _cannot_steer(name, values, asked_for=wanted is not None):
            notes.append(f"The column '{name}' of metadata.jsonl is not a condition: {reason}.")
        elif empty := [file.name for file, value in zip(files, values, strict=True) if _is_empty(value)]:
            raise SketchsmithError(f"metadata.jsonl has no '{name}' for {name_some(empty)}.")
        else:
            conditions.append(_describe(name, values))
    return conditions, notes


def _is_empty(value: Any) -> bool:
    return value is None or value == "" or (isinstance(value, float) and not math.isfinite(value))


def _cannot_steer(name: str, values: list[Any], asked_for: bool) -> str | None:
    given = [value for value in values if not _is_empty(value)]
    if any(isinstance(value, list | dict) for value in given):
        return "it holds neither numbers nor categories"
    distinct = len(set(given))
    if distinct < 2:
        return "it never varies"
    if not asked_for and (name.lower() in ("id", "index", "seed") or name.lower().endswith("_id")):
        return "it looks like an identifier"
    if all(isinstance(value, str) for value in given) and (
        distinct > MAX_CHOICES or distinct == len(given) > 4
    ):
        return f"its {distinct} different texts are not categories"
    return None


def _describe(name: str, values: list[Any]) -> Condition:
    if all(isinstance(value, str | bool) for value in values):
        counts = Counter(str(value).lower() if isinstance(value, bool) else value for value in values)
        return Condition(name=name, default=counts.most_common(1)[0][0], choices=tuple(sorted(counts)))
    if texts := [value for value in values if isinstance(value, str | bool)]:
        raise SketchsmithError(
            f"The column '{name}' of metadata.jsonl mixes numbers with text such as {texts[0]!r}."
        )
    return Condition(
        name=name, default=float(statistics.median_low(values)), low=min(values), high=max(values)
    )
