"""Reports as single HTML files, with their pictures inside them."""

import base64
from typing import Any

from jinja2 import ChoiceLoader, Environment, PackageLoader

from sketchsmith.images import Picture, encode_image


def render_page(package: str, **values: Any) -> bytes:
    """The report.html of `package`, which extends page.html."""
    loaders = [PackageLoader(owner, ".") for owner in (package, "sketchsmith.evaluation")]
    templates = Environment(loader=ChoiceLoader(loaders), autoescape=True, trim_blocks=True)
    templates.filters["data_url"] = _data_url
    # A file's name need not be valid Unicode, and a page must be.
    return templates.get_template("report.html").render(**values).encode(errors="replace")


def _data_url(picture: Picture, kind: str = "png") -> str:
    return f"data:image/{kind};base64," + base64.b64encode(encode_image(picture, f".{kind}")).decode()
