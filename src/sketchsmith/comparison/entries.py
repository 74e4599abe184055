"""What is compared: shipped methods, and users' own mixes in TOML files."""

import re
from collections.abc import Sequence
from itertools import combinations
from pathlib import Path

from sketchsmith.data.profile import DataProfile
from sketchsmith.errors import SketchsmithError
from sketchsmith.recipes.options import METHODS
from sketchsmith.recipes.tables import Config
from sketchsmith.training.recipe import lay_over, resolve
from sketchsmith.utils.validation import read_toml

# In the order of the CSGAN paper's tables.
PUBLISHED_METHODS = ("gan", "pix2pix", "dualgan", "cyclegan", "ps2gan", "csgan")
_SHARED = ("budget", "direction", "seed")


def split_list(given: str | Sequence[object] | None) -> list[str]:
    parts = given.split(",") if isinstance(given, str) else map(str, given or ())
    return [part.strip() for part in parts if part.strip()]


def read_entries(
    names: Sequence[str], shared: Config, source: str, profile: DataProfile
) -> dict[str, Config]:
    """Each entry's config, by its name in the table. Without names, every method that the data allows."""
    if not names:
        everything = dict.fromkeys(
            [*PUBLISHED_METHODS, "csgan-plus", *["cut"] * (not profile.paired), profile.method]
        )
        names = [
            one for one in everything if profile.paired or not resolve({"method": one}).losses.needing_pairs
        ]
    entries: dict[str, Config] = {}
    for given in dict.fromkeys(names):
        from_file = given.lower().endswith(".toml")
        name, own = (Path(given).stem, read_toml(given)) if from_file else (given.lower(), {"method": given})
        if from_file and not re.fullmatch(r"\w[\w.+ -]*", name):
            raise SketchsmithError(f"{given} names a row and a folder. Use letters, digits and hyphens.")
        if name.casefold() in map(str.casefold, entries):
            raise SketchsmithError(f"Two of the methods are called '{name}'. Rename one.")
        if unequal := [key for key in _SHARED if key in own]:
            raise SketchsmithError(
                f"{given} sets {unequal[0]}, which all methods must share. Give it as an option."
            )
        entries[name] = lay_over(shared, own, source)
    named = [name for name in entries if name in METHODS and entries[name].get("method", "").lower() == name]
    for first, second in combinations(named, 2):
        if resolve(entries[first]).losses == resolve(entries[second]).losses:
            raise SketchsmithError(
                f"{source} gives {first} and {second} the same losses. Give it as one of --methods instead."
            )
    return entries
