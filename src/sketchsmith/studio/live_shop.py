"""The shop as its file stands now, so that a new gold rate needs no restart."""

import logging
import threading
from pathlib import Path

from sketchsmith.errors import SketchsmithError
from sketchsmith.rings import Shop
from sketchsmith.utils.files import PathLike

_log = logging.getLogger(__name__)


class LiveShop:
    """Call it for the shop. While the file is broken, missing or empty, the last good one stays."""

    def __init__(self, source: Shop | PathLike | None) -> None:
        self._path = None if source is None or isinstance(source, Shop) else Path(source).absolute()
        self._lock = threading.Lock()
        self._content = self._read()
        self._shop = source if isinstance(source, Shop) else Shop.load(source)
        self.folder = self._path.parent if self._path else Path.cwd()

    def __call__(self) -> Shop:
        with self._lock:
            content = self._read()
            # An editor empties a file before it writes it, and an empty shop gives its casting files away.
            if content and content != self._content:
                self._content = content
                try:
                    shop = Shop.load(self._path)
                    if self._read() == content:
                        self._shop = shop
                    else:
                        self._content = b""
                except SketchsmithError as error:
                    _log.warning("The studio keeps its earlier shop settings. %s", error)
            return self._shop

    def _read(self) -> bytes:
        try:
            return self._path.read_bytes() if self._path else b""
        except OSError:
            return b""
