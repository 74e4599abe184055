"""The design that a ring command is given."""

from pathlib import Path

from sketchsmith.rings import Ring


def is_design(argument: str) -> bool:
    """Whether it stands for a design, and not for a drawing or a folder."""
    return Path(argument).suffix.lower() == ".json"


def load_design(argument: str) -> Ring:
    return Ring.load(argument)
