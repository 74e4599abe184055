"""A whole design as text for a link: its versioned JSON, compressed with zlib, in URL-safe base64.

People keep links, so later versions must go on reading this form.
"""

import base64
import zlib

from sketchsmith.errors import SketchsmithError
from sketchsmith.rings.design import MAX_DESIGN_BYTES, Ring


def to_share_code(ring: Ring) -> str:
    return base64.urlsafe_b64encode(zlib.compress(ring.model_dump_json().encode(), 9)).decode().rstrip("=")


def from_share_code(code: str) -> Ring:
    damaged = SketchsmithError("This link is damaged or cut short. Ask for it to be sent again.")
    unpacker = zlib.decompressobj()
    try:
        text = unpacker.decompress(base64.urlsafe_b64decode(code + "=="), MAX_DESIGN_BYTES)
    except (ValueError, zlib.error) as error:
        raise damaged from error
    if not unpacker.eof:
        raise damaged
    return Ring.from_json(text, "The link's design")
