"""Where a running studio gets its shop, which may change between two requests."""

from pathlib import Path

from sketchsmith.rings import STANDARD_SHOP, LiveShop, Shop
from sketchsmith.utils.files import PathLike


class ShopSource:
    """Call it for the shop as it is now. `folder` is where its relative paths start."""

    def __init__(self, source: Shop | PathLike | None) -> None:
        if source is None or isinstance(source, Shop):
            self._current, self.folder = lambda: source or STANDARD_SHOP, Path.cwd()
        else:
            self._current, self.folder = LiveShop(source).current, Path(source).absolute().parent

    def __call__(self) -> Shop:
        return self._current()
