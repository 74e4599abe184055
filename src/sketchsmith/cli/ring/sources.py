"""The design that a ring command is given: a file, or a share link from the studio."""

import re
from pathlib import Path

from sketchsmith.errors import SketchsmithError
from sketchsmith.rings import Ring, from_share_code

_LINK = re.compile(r"(?:#|%23)ring=([\w-]*)")


def is_design(argument: str) -> bool:
    """Whether it stands for a design, and not for a drawing or a folder."""
    return bool(_LINK.search(argument)) or Path(argument).suffix.lower() == ".json"


def load_design(argument: str) -> Ring:
    if link := _LINK.search(argument):
        return from_share_code(link[1])
    if argument.startswith(("http://", "https://")):
        raise SketchsmithError(
            "This link holds no design. A share link has '#ring=' in it, so put it in quotes."
        )
    return Ring.load(argument)
