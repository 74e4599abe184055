"""Pieces of HTML for results to show themselves in a notebook. Text always goes in as text."""

import base64
from collections.abc import Sequence
from html import escape
from pathlib import Path


def table(rows: Sequence[Sequence[str]], header: bool = True) -> str:
    """The first cell of each row names it. Without a `header`, the cells are prose."""
    prose = "" if header else ' style="text-align: left"'
    lines = []
    for number, row in enumerate(rows):
        tags = ["th"] + ["th" if header and number == 0 else "td"] * (len(row) - 1)
        cells = (f"<{tag}{prose}>{escape(cell)}</{tag}>" for tag, cell in zip(tags, row, strict=True))
        lines.append(f"<tr>{''.join(cells)}</tr>")
    return f"<table>{''.join(lines)}</table>"


def paragraphs(*texts: str | None) -> str:
    return "".join(f"<p>{escape(text)}</p>" for text in texts if text)


def figure(file: Path | None, caption: str) -> str:
    """A PNG or JPEG file, or nothing if it is gone."""
    if file is None or not file.is_file():
        return ""
    kind = "png" if file.suffix == ".png" else "jpeg"
    source = f"data:image/{kind};base64,{base64.b64encode(file.read_bytes()).decode()}"
    return f'<img src="{source}" alt="{escape(caption)}" style="max-width: 100%">{paragraphs(caption)}'
