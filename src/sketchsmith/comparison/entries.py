"""What is compared: shipped methods, and users' own mixes in TOML files."""

import re
from collections.abc import Sequence
from pathlib import Path

from sketchsmith import recipes
from sketchsmith.errors import SketchsmithError
from sketchsmith.recipes import Settings
from sketchsmith.utils.validation import read_toml

# In the order of the CSGAN paper's tables.
PUBLISHED_METHODS = ("gan", "pix2pix", "dualgan", "cyclegan", "ps2gan", "csgan")
_SHARED = ("budget", "direction", "seed")


def read_entries(names: Sequence[str], shared: Settings, paired: bool) -> dict[str, Settings]:
    """Each entry's settings, by its name in the table. Without names, every method that the data allows."""
    if not names:
        everything = (*PUBLISHED_METHODS, "csgan-plus")
        names = [
            one for one in everything if paired or not recipes.resolve({"method": one}).losses.needing_pairs
        ]
    entries: dict[str, Settings] = {}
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
        entries[name] = recipes.merge(shared, own)
    return entries
