"""The pictures that `evaluate` is given, as files or in memory, and which of them are partners."""

import threading
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Any, NamedTuple

from sketchsmith.data.pairing import Matches, match_by_stem
from sketchsmith.data.scan import Source
from sketchsmith.errors import SketchsmithError, naming
from sketchsmith.images import Half, Raster, list_images
from sketchsmith.images.stacks import as_8_bit, is_batch, is_path, read_any
from sketchsmith.inference.encoding import Encoding


class Pictures(NamedTuple):
    root: Path
    """Their folder or their one file. For pictures in memory, what messages call them."""
    sources: dict[Path, Source]

    @property
    def in_memory(self) -> bool:
        return next(iter(self.sources.values())).in_memory is not None

    @property
    def is_folder(self) -> bool:
        return not self.in_memory and self.root.is_dir()

    def name_of(self, path: Path) -> str:
        return path.relative_to(self.root).as_posix() if self.is_folder else path.name

    def halved(self, half: Half | None) -> Pictures:
        return self._replace(sources={path: one._replace(half=half) for path, one in self.sources.items()})

    def in_units_of(self, encoding: Encoding) -> Pictures:
        return self._converted(encoding.from_unit_range)

    def as_their_files(self) -> Pictures:
        """Floats that were all made from 8-bit pictures are scored as those would be."""
        if self.in_memory and all(as_8_bit(one.read()) for one in self.sources.values()):
            return self._converted(lambda raster: as_8_bit(raster) or raster)
        return self

    def _converted(self, convert: Callable[[Raster], Raster]) -> Pictures:
        def read(original: Callable[[], Raster]) -> Raster:
            return convert(original())

        sources = {
            path: one._replace(in_memory=one.in_memory and partial(read, one.in_memory))
            for path, one in self.sources.items()
        }
        return self._replace(sources=sources)


def gather(given: Any, role: str) -> Pictures:
    """A folder, a file, a picture in memory, or a batch or a list of those."""
    if is_path(given):
        return Pictures(Path(given), {file: Source(file) for file in _list(Path(given))})
    batch, lock = given if is_batch(given) else [given], threading.Lock()
    if not len(batch):
        raise SketchsmithError(f"There are no pictures in {role}.")

    def read(index: int) -> Raster:
        with lock:  # A user's data set need not be safe on several threads.
            picture = batch[index]
        with naming(Path(role, str(index))):
            return read_any(picture)

    sources = [Source(Path(role, str(index)), None, partial(read, index)) for index in range(len(batch))]
    return Pictures(Path(role), {one.path: one for one in sources})


def match(first: Pictures, second: Pictures) -> Matches:
    """Files are paired by name, and pictures in memory by their order."""
    a, b = list(first.sources), list(second.sources)
    if first.in_memory or second.in_memory:
        if first.is_folder or second.is_folder:
            raise SketchsmithError(
                "Pictures in memory have no names to pair with a folder's. List its files in the same order."
            )
        return Matches(list(zip(a, b, strict=True)), []) if len(a) == len(b) else Matches([], a + b)
    if not first.is_folder and not second.is_folder:
        return Matches([(first.root, second.root)], [])
    root_a, root_b = (one.root if one.is_folder else one.root.parent for one in (first, second))
    return match_by_stem(root_a, a, root_b, b)


def why_no_pairs(outputs: Pictures, targets: Pictures) -> str:
    if outputs.in_memory or targets.in_memory:
        return f"There are {len(outputs.sources)} outputs and {len(targets.sources)} targets, so not pairs."
    return f"No file in {outputs.root} has a partner of the same name in {targets.root}."


def _list(path: Path) -> list[Path]:
    if not path.exists():
        raise SketchsmithError(f"There is no file or folder {path}.")
    files = [path] if path.is_file() else list_images(path)
    if not files:
        raise SketchsmithError(f"There are no pictures in {path}.")
    return files
