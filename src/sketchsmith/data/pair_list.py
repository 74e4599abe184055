"""The CSV file that says which pictures of a partly paired data set are partners."""

import csv
import io
import re
from collections import defaultdict
from pathlib import Path

from sketchsmith.data.domains import DOMAINS, Domain
from sketchsmith.data.layout import Layout
from sketchsmith.errors import SketchsmithError
from sketchsmith.utils.files import read_text, stem_key

_MOST_LINES_ABOVE_HEADINGS = 20


def read_pair_list(path: Path, layout: Layout, files: dict[Domain, list[Path]]) -> list[tuple[Path, Path]]:
    """From the columns `a_file` and `b_file`, less the rows whose `a_set` or `b_set` is another folder."""
    if layout.side_by_side:
        raise SketchsmithError("A list of pairs is for two folders. These pictures are side by side.")
    known: dict[tuple[Domain, str], list[Path]] = defaultdict(list)
    for domain in DOMAINS:
        for file in files[domain]:
            known[domain, stem_key(file, getattr(layout, domain))].append(file)

    def find(domain: Domain, typed: str, line: int) -> Path:
        name, folder = Path(typed.replace("\\", "/")), getattr(layout, domain)
        # A name may start with its folder, and may lack its extension.
        tails = [Path(*name.parts[1:])] if name.parts[1:] and _names(name.parts[0], folder) else []
        keys = [stem_key(form) for one in (name, *tails) if one.name for form in (one, Path(f"{one}.any"))]
        found = next((known[domain, key] for key in keys if (domain, key) in known), [])
        exact = [file for file in found if file.name.casefold() == name.name.casefold()]
        if len(exact or found) != 1:
            trouble = "several pictures" if found else "no picture"
            raise SketchsmithError(f"{path}, line {line}: {folder} has {trouble} named '{typed}'.")
        return (exact or found)[0]

    pairs = [
        (find("a", row["a_file"], line), find("b", row["b_file"], line))
        for line, row in _rows(path)
        if all(_names(row.get(f"{domain}_set", ""), getattr(layout, domain)) for domain in DOMAINS)
    ]
    if not pairs:
        raise SketchsmithError(f"{path} names no pair between {layout.a} and {layout.b}.")
    return sorted(set(pairs))


def _names(typed: str, folder: Path) -> bool:
    return (
        f"/{folder.absolute().as_posix()}/".casefold().endswith(f"/{typed.strip('/')}/".casefold())
        or not typed
    )


def _rows(path: Path) -> list[tuple[int, dict[str, str]]]:
    """Each row under the headings, with its line number. A title or Excel's `sep=` line may stand above."""
    lines = list(io.StringIO(read_text(path)))
    stated = re.match(r'"?sep=(.)', "".join(lines[:1]), re.IGNORECASE)
    try:
        for above in range(min(len(lines), _MOST_LINES_ABOVE_HEADINGS)):
            # Spreadsheets save with whichever their language uses.
            delimiter = stated[1] if stated else max(",;\t|", key=lines[above].count)
            table = csv.reader(lines[above:], delimiter=delimiter, skipinitialspace=True)
            headings = [_column_name(cell) for cell in next(table)]
            if {"a_file", "b_file"} <= set(headings):
                rows = ([cell.strip() for cell in row] + [""] * len(headings) for row in table)
                return [
                    (above + table.line_num, dict(zip(headings, row, strict=False)))
                    for row in rows
                    if any(row)
                ]
    except csv.Error as error:
        raise SketchsmithError(f"{path} is not a CSV file: {error}.") from error
    raise SketchsmithError(f"The first line of {path} must name the columns a_file and b_file.")


def _column_name(heading: str) -> str:
    """`A File`, `a-file`, `aFile` and `File A` are all `a_file`."""
    letters = re.sub(r"[\W_]", "", heading.casefold())
    names = {
        spelling: f"{domain}_{noun}"
        for domain in DOMAINS
        for noun in ("file", "set")
        for spelling in (domain + noun, noun + domain)
    }
    return names.get(letters, letters)
