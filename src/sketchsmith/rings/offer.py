"""What a shop offers its customers now: its latest file, its collection and the limits on their choices."""

import logging
import threading
from dataclasses import dataclass
from pathlib import Path

from sketchsmith.errors import SketchsmithError
from sketchsmith.rings.design import Ring
from sketchsmith.rings.options import require_in_range
from sketchsmith.rings.share_codes import from_share_code
from sketchsmith.rings.shop import Shop
from sketchsmith.utils.files import PathLike, read_text

_log = logging.getLogger(__name__)


@dataclass(frozen=True)
class NamedDesign:
    name: str
    description: str
    ring: Ring


def collection(shop: Shop) -> list[NamedDesign]:
    """The shop's named designs. One that the shop does not offer is an error."""
    designs = []
    for entry in shop.collection:
        try:
            _, is_link, code = entry.design.partition("#ring=")
            ring = from_share_code(code) if is_link else Ring.load(shop.folder / entry.design)
            require_offered(ring, shop)
        except SketchsmithError as error:
            raise SketchsmithError(f"The collection's {entry.name!r:.60}: {error}") from error
        designs.append(NamedDesign(entry.name, entry.description, ring))
    return designs


def require_offered(ring: Ring, shop: Shop) -> None:
    """Refuse a design in a metal that the shop does not sell, or outside its `[choices]`."""
    shop.metal(ring.metal)
    if ring.pattern not in shop.patterns:
        raise SketchsmithError(f"This shop does not offer the {ring.pattern} pattern.")
    if ring.engraving and not shop.choices.engraving:
        raise SketchsmithError("This shop does not offer engraving.")
    require_in_range(
        shop.ranges,
        bore=ring.bore,
        height=ring.height,
        wire=ring.wire,
        strands=len(ring.strands),
        points=ring.points,
        repeats=ring.repeats,
    )


class LiveShop:
    """A shop file that is read again whenever it changes, from any number of threads."""

    def __init__(self, path: PathLike) -> None:
        self._path = Path(path).absolute()
        self._lock = threading.Lock()
        self._text = read_text(self._path)
        self._shop = self._load()
        self._problem = ""

    def current(self) -> Shop:
        """The file's shop. While the file is missing, blank or wrong, the last good one stays."""
        with self._lock:
            try:
                text = read_text(self._path)
                # An editor empties a file before it writes, and an empty file is the standard shop.
                if text != self._text and text.strip():
                    self._shop, self._text = self._load(), text
                self._problem = ""
            except SketchsmithError as error:
                if str(error) != self._problem:
                    _log.warning("%s The shop stays as it was.", error)
                self._problem = str(error)
            return self._shop

    def _load(self) -> Shop:
        shop = Shop.load(self._path)
        collection(shop)
        return shop
