"""The error that users see: a plain message that names the cause, with no traceback."""

from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from importlib.util import find_spec

EXTRA_MODULES = {
    "train": ("torch", "huggingface_hub", "safetensors", "tensorboard", "tomli_w"),
    "metrics": ("torch", "huggingface_hub", "safetensors", "torchmetrics", "transformers"),
    "trace": ("mitsuba",),
    "video": ("av",),
    "heic": ("pillow_heif",),
}


class SketchsmithError(Exception):
    """Something the user can put right. The message says what, and how."""


def has_extra(extra: str) -> bool:
    return all(find_spec(module) for module in EXTRA_MODULES[extra])


def install_advice(extra: str) -> str:
    return f'In the sketchsmith folder, run: pip install ".[{extra}]"'


def require_extra(extra: str, purpose: str) -> None:
    if not has_extra(extra):
        raise SketchsmithError(f"{purpose} needs the '{extra}' extra. {install_advice(extra)}")


def name_some(things: Iterable[object], most: int = 5) -> str:
    names = [str(thing) for thing in things]
    rest = f" and {len(names) - most} more" if len(names) > most else ""
    return ", ".join(names[:most]) + rest


@contextmanager
def naming(file: object) -> Iterator[None]:
    """For a block whose errors say "It is ..." of a picture, and do not know its name."""
    try:
        yield
    except SketchsmithError as error:
        raise SketchsmithError(f"{file} cannot be used. {error}") from error
