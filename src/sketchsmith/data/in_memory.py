"""Training pictures that a program holds. They go to a scratch folder, and are then data like any other."""

import tempfile
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import closing, contextmanager
from pathlib import Path
from typing import Any

from sketchsmith.data.layout import Layout, find_layout
from sketchsmith.errors import SketchsmithError, naming
from sketchsmith.images import Raster, encode_image
from sketchsmith.images.stacks import Indexable, as_8_bit, is_indexable, is_path, read_any
from sketchsmith.images.writing import fits_png
from sketchsmith.utils.files import PathLike
from sketchsmith.utils.parallel import map_each

TrainingData = PathLike | Sequence[PathLike] | tuple[Indexable, Indexable] | Indexable

Reader = Callable[[int], dict[str, Any]]
"""The pictures that have an index, by their side."""

_FORMS = "a folder, two folders, two stacks of pictures, or a data set that gives a pair for each index"


@contextmanager
def layout_of(data: Any, quiet: bool) -> Iterator[Layout]:
    """The folders of any `TrainingData`. The same pictures give the same files, so a run can resume."""
    if is_path(data) or (isinstance(data, list | tuple) and data and all(map(is_path, data))):
        yield find_layout(data)
        return
    if not is_indexable(data):
        raise SketchsmithError(f"The data is {_FORMS}, not {type(data).__name__}.")
    count, read, paired = _as_two_stacks(*data) if _is_two_stacks(data) else _as_pairs(data)
    with tempfile.TemporaryDirectory(prefix="sketchsmith-") as scratch:
        layout = Layout(Path(scratch, "A"), Path(scratch, "B"), paired)
        # Floats that are all 8-bit pictures, as ToTensor makes them, train the model that their files would.
        if not _write(Path(scratch), count, read, quiet, from_8_bit=True):
            _write(Path(scratch), count, read, quiet, from_8_bit=False)
        yield layout


def _is_two_stacks(data: Indexable) -> bool:
    if not isinstance(data, list | tuple) or len(data) != 2:
        return False
    return not all(isinstance(one, tuple | Mapping) and len(one) == 2 for one in data)


def _as_two_stacks(a: Any, b: Any) -> tuple[int, Reader, bool | None]:
    """Equal numbers do not prove pairs, so that is left for the pictures to show."""
    for side, stack in (("A", a), ("B", b)):
        if not is_indexable(stack) or getattr(stack, "ndim", 3) < 3 or not len(stack):
            raise SketchsmithError(f"{side} must be a stack or a list of pictures. The data is {_FORMS}.")

    def read(index: int) -> dict[str, Any]:
        return {side: stack[index] for side, stack in (("A", a), ("B", b)) if index < len(stack)}

    return max(len(a), len(b)), read, None if len(a) == len(b) else False


def _as_pairs(data: Indexable) -> tuple[int, Reader, bool]:
    if not len(data):
        raise SketchsmithError("The data set is empty.")

    def read(index: int) -> dict[str, Any]:
        pair = data[index]
        if isinstance(pair, Mapping):
            pair = (pair["A"], pair["B"]) if pair.keys() >= {"A", "B"} else tuple(pair.values())
        if not is_indexable(pair) or len(pair) != 2 or getattr(pair, "ndim", 3) < 3:
            raise SketchsmithError(f"Item {index} is not a pair of pictures. The data is {_FORMS}.")
        return {"A": pair[0], "B": pair[1]}

    return len(data), read, True


def _write(root: Path, count: int, read: Reader, quiet: bool, from_8_bit: bool) -> bool:
    """Whether it wrote them all. With `from_8_bit`, it gives up at a picture that is not such floats."""

    def write(index: int) -> bool:
        for side, picture in read(index).items():
            with naming(f"Picture {index} of {side}"):
                raster = read_any(picture)
                if (stored := as_8_bit(raster) if from_8_bit else raster) is None:
                    return False
                _save(stored, root / side / f"{index:07d}")
        return True

    for side in "AB":
        (root / side).mkdir(exist_ok=True)
        for earlier in (root / side).iterdir():
            earlier.unlink()
    # On this thread, since a user's data set need not be safe on several.
    with closing(map_each(write, range(count), "Reading", quiet, workers=1)) as written:
        return all(written)


def _save(raster: Raster, stem: Path) -> None:
    dtype, channels = raster.samples.dtype.name, raster.samples.shape[2]
    suffix = ".png" if fits_png(dtype, channels, raster.layout) else ".npy"
    if dtype == "uint8" and channels in (1, 3) and not raster.palette:
        suffix = (
            ".ppm"  # Compressing them, and undoing that, would double the time that a run takes to start.
        )
    try:
        stem.with_suffix(suffix).write_bytes(encode_image(raster, suffix))
    except OSError as error:
        raise SketchsmithError(
            f"Its copy cannot be written: {error.strerror}. Set TMPDIR to a folder with room."
        ) from error
