"""Reading and merging the TOML tables of recipes."""

import math
from collections.abc import Callable, Mapping
from pathlib import Path
from typing import Any

from sketchsmith.errors import SketchsmithError
from sketchsmith.recipes.options import METHODS, PRESETS
from sketchsmith.utils.files import PathLike
from sketchsmith.utils.validation import read_toml, suggest

Config = Mapping[str, Any]


_FOLDER = Path(__file__).parent


def merge(base: Config, changes: Config) -> dict[str, Any]:
    """`base` with `changes` laid over it, key by key. None changes nothing."""
    merged = dict(base)
    for key, value in changes.items():
        if isinstance(value, Mapping):
            # A budget replaces another whole: minutes over epochs must not leave both.
            under = merged.get(key) if key != "budget" else None
            if table := merge(under if isinstance(under, Mapping) else {}, value):
                merged[key] = table
        elif value is not None:
            merged[key] = value
    return merged


def shipped(method: str, preset: str, needs_pairs: Callable[[Config], bool], work: float, job: str) -> Config:
    """A method's and a preset's own config. It grows with `work`, the budget in core-minutes."""
    for kind, name, known in (("method", method, METHODS), ("preset", preset, PRESETS)):
        if name not in known:
            raise SketchsmithError(f"There is no {kind} '{name}'. {suggest(name, known)}")
    method_file = read_toml(_FOLDER / "methods" / f"{method}.toml")
    base = read_toml(_FOLDER / "presets" / f"{preset}.toml") | {"losses": method_file["losses"]}
    without_pairs = base.pop("without_pairs", {})
    if not needs_pairs(base["losses"]):
        base = merge(base, without_pairs)
    own = dict(method_file.get(preset, {}))
    for_job = own.pop("for_job", {}).get(job, {})
    return merge(_grown(merge(_grown(base, work), own), work), for_job)


def _grown(config: Config, work: float) -> Config:
    grown = {key: value for key, value in config.items() if key != "growth"}
    for stage in map(dict, config.get("growth", [])):
        least, most = stage.pop("from_core_minutes", 0), stage.pop("under_core_minutes", math.inf)
        if least <= work < most:
            grown = merge(grown, stage)
    return grown


def flatten(config: Config, prefix: str = "") -> dict[str, Any]:
    """Each value by its dotted key, such as `losses.cycle`."""
    flat: dict[str, Any] = {}
    for key, value in config.items():
        flat |= flatten(value, f"{prefix}{key}.") if isinstance(value, Mapping) else {prefix + key: value}
    return flat


def read_config(config: PathLike | Config | None) -> tuple[Config, str]:
    """The tables of the `config` option, and a name for them in messages."""
    if config is None or isinstance(config, Mapping):
        return config or {}, "Settings"
    return read_toml(config), f"Settings ({config})"
