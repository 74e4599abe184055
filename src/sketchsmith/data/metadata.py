"""Conditions from an image folder's metadata.jsonl: one JSON object for each line, with a `file_name`."""

import json
import math
import re
import statistics
from collections import Counter
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from sketchsmith.errors import SketchsmithError, name_some
from sketchsmith.inference.conditions import Condition, fold, tidy
from sketchsmith.utils.files import read_text, stem_key

MAX_CHOICES = 32

_NUMBER = re.compile(r"[-+]?(\d+\.?\d*|\.\d+)(e[-+]?\d{1,2})?", re.IGNORECASE)
_NUMBER_WITH_COMMAS = re.compile(r"[-+]?\d[\d.]*(,\d[\d.]*)+")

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
                name = stem_key(Path(row.pop("file_name").strip().replace("\\", "/")))
            except (ValueError, KeyError, TypeError, AttributeError) as error:
                raise SketchsmithError(
                    f'{path}, line {number}: expected a JSON object with a "file_name".'
                ) from error
            if _folded(rows.setdefault(name, row)) != _folded(row):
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


def has_conditions(folder: Path, files: Sequence[Path]) -> bool:
    """A file with a fault counts. Training will say what that is, unless told to use no conditions."""
    try:
        return bool(find_conditions(read_rows(folder, files), files, None)[0])
    except SketchsmithError:
        return True


def _is_empty(value: Any) -> bool:
    return value is None or not tidy(value) or (isinstance(value, float) and not math.isfinite(value))


def _as_number(value: Any) -> float | None:
    """Spreadsheets and CSV converters write numbers as text."""
    if isinstance(value, float):
        return value if math.isfinite(value) else None
    return float(value) if _NUMBER.fullmatch(tidy(value)) else None


def _folded(row: Row) -> Row:
    return {name: fold(value) if _as_number(value) is None else float(value) for name, value in row.items()}


def _cannot_steer(name: str, values: list[Any], asked_for: bool) -> str | None:
    given = [value for value in values if not _is_empty(value)]
    if any(isinstance(value, list | dict) for value in given):
        return "it holds neither numbers nor categories"
    numbers = set(map(_as_number, given))
    distinct = len(set(map(fold, given)) if None in numbers else numbers)
    if distinct < 2:
        return "it never varies"
    all_differ = distinct == len(given) > 4
    zero_padded = all_differ and None not in numbers and any(re.match(r"0\d", tidy(one)) for one in given)
    if not asked_for and (zero_padded or re.fullmatch(r"id|index|seed|.*_id", name.lower())):
        return "it looks like an identifier"
    texts = None in numbers and all(isinstance(value, str) for value in given)
    if texts and (distinct > MAX_CHOICES or all_differ):
        return f"its {distinct} different texts are not categories"
    return None


def _describe(name: str, values: list[Any]) -> Condition:
    texts = [value for value in values if _as_number(value) is None]
    if not texts:
        numbers = [float(value) for value in values]
        return Condition(
            name=name, default=statistics.median_low(numbers), low=min(numbers), high=max(numbers)
        )
    column = f"The column '{name}' of metadata.jsonl"
    if not all(isinstance(value, str | bool) for value in values):
        raise SketchsmithError(f"{column} mixes numbers with text such as {texts[0]!r}.")
    if all(_NUMBER_WITH_COMMAS.fullmatch(tidy(text)) for text in texts):
        raise SketchsmithError(
            f"{column} holds {texts[0]!r}. Write numbers with a point and no comma, as 1234.5."
        )
    # Each category keeps its commonest spelling. Of equally common ones, lower case sorts last.
    spellings = Counter(map(tidy, values))
    spelled = {fold(text): text for text in sorted(spellings, key=lambda text: (spellings[text], text))}
    counts = Counter(spelled[fold(value)] for value in values)
    return Condition(name=name, default=counts.most_common(1)[0][0], choices=tuple(sorted(counts)))
