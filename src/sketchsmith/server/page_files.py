"""The pages and their files. Those of a package that builds on this one join the shared ones."""

from functools import cache
from html import escape
from importlib.resources import files
from pathlib import Path, PurePath
from string import Template

MEDIA_TYPES = {".css": "text/css", ".js": "text/javascript", ".svg": "image/svg+xml"}


def static_files(package: str) -> dict[str, bytes]:
    return {
        file.name: file.read_bytes()
        for owner in (__package__, package)
        for file in (files(owner) / "static").iterdir()
        if PurePath(file.name).suffix in MEDIA_TYPES
    }


@cache
def render_page(package: str, name: str, title: str, policy: str = "") -> str:
    """`pages/<name>.html` of `package`. A security `policy` is for a host that sends none as a header."""

    def read(part: str, owner: str = __package__) -> str:
        return (files(owner) / "pages" / f"{part}.html").read_text(encoding="utf-8")

    body = Template(read(name, package)).substitute(title=escape(title), drawing=read("drawing"))
    meta = f'<meta http-equiv="Content-Security-Policy" content="{policy}">' if policy else ""
    return Template(read("shell")).substitute(title=escape(title), page=name, body=body, policy=meta)


def title_of(model: Path) -> str:
    # A file's name need not be valid Unicode, and a page must be.
    return model.resolve().name.encode(errors="replace").decode()
