"""Checking a data set before training on it."""

from collections import Counter
from collections.abc import Iterable, Sequence
from contextlib import suppress
from dataclasses import asdict, dataclass, field
from pathlib import Path
from typing import Any, NamedTuple, Unpack

import numpy as np

from sketchsmith.data.domains import DOMAINS, TARGET_OF, Domain
from sketchsmith.data.duplicates import THUMBNAIL, CopyFinder
from sketchsmith.data.layout import Layout, find_layout, find_split
from sketchsmith.data.profile import DataProfile, profile_dataset
from sketchsmith.data.scan import DatasetScan, Source, list_sources, scan_dataset, shapes_differ
from sketchsmith.errors import SketchsmithError, naming
from sketchsmith.images import Picture, contact_sheet, encode_image, grid, list_images, resize
from sketchsmith.inference.encoding import Encoding
from sketchsmith.recipes.options import DataOptions
from sketchsmith.utils.files import PathLike, as_paths
from sketchsmith.utils.keywords import takes
from sketchsmith.utils.outputs import WouldOverwrite, cache_folder, write_output
from sketchsmith.utils.parallel import attempt_each
from sketchsmith.utils.sampling import subsample


class Seen(NamedTuple):
    width: int
    height: int
    form: str
    thumbnail: Picture


@dataclass
class DataReport:
    layout: str
    paired: bool
    pairing: str
    """Why it is taken as paired, or not."""
    pixels: str
    method: str
    """The one that `train` would choose."""
    method_reason: str
    mirroring: str
    counts: dict[str, int] = field(default_factory=dict)
    """By part, such as trainA."""
    sizes: dict[str, dict[str, int]] = field(default_factory=dict)
    """How many pictures of each size and form each part has."""
    unreadable: list[str] = field(default_factory=list)
    unmatched: list[str] = field(default_factory=list)
    misshapen: list[str] = field(default_factory=list)
    leaks: dict[str, str] = field(default_factory=dict)
    """Each validation or test file that is a copy of a training file, with that file."""
    sheet: str | None = None
    """Where the contact sheet was written."""

    @property
    def sound(self) -> bool:
        return not (self.unreadable or self.unmatched or self.misshapen or self.leaks)

    def as_json(self) -> dict[str, Any]:
        return asdict(self) | {"sound": self.sound}

    def as_text(self) -> str:
        lines = [
            f"Layout: {self.layout}",
            f"Pairing: {'paired' if self.paired else 'unpaired:'} {self.pairing}.",
            f"Method: {self.method}, {self.method_reason}.",
            f"Pixels: {self.pixels}",
            f"Mirroring: {self.mirroring}",
        ]
        for part, sizes in self.sizes.items():
            common = [f"{count} at {size}" for size, count in Counter(sizes).most_common(3)]
            lines.append(f"{part}: {self.counts[part]} ({', '.join(common)}{', ...' * (len(sizes) > 3)})")
        problems = {
            "Unreadable": self.unreadable,
            "No partner of the same name": self.unmatched,
            "Partners that differ in shape": self.misshapen,
            "Copies of training pictures": [f"{copy} = {original}" for copy, original in self.leaks.items()],
        }
        for title, items in problems.items():
            lines += [f"{title}: {len(items)}", *(f"  {item}" for item in items)] if items else []
        return "\n".join(lines + ["No problems found."] * self.sound)


@takes(DataOptions)
def check_data(
    data: PathLike | Sequence[PathLike],
    *,
    sheet: PathLike | bool | None = None,
    force: bool = False,
    **options: Unpack[DataOptions],
) -> DataReport:
    """Read every picture of a data set, as `train` would find it.

    `sheet` is a contact sheet to write. If it is True, that is contact-sheet.png in the current folder, or
    in the cache folder if it would lie among the pictures or replace another file there.
    """
    layouts = {"train": find_layout(data)}
    pair_list, quiet = Path(options["pairs"]) if options["pairs"] else None, options["quiet"]
    found = scan_dataset(layouts["train"], options["pairing"] or "auto", pair_list)
    profile = profile_dataset(found, TARGET_OF[options["direction"] or "AtoB"])
    report = DataReport(
        _describe(layouts["train"]),
        found.paired,
        found.reason,
        profile.describe_pixels(),
        profile.method,
        profile.reason,
        profile.describe_mirroring(),
    )
    report.unmatched = [str(file) for file in found.unmatched]
    for split in ("val", "test") if len(folders := as_paths(data)) == 1 else ():
        if layout := find_split(folders[0], split, partial=True):
            layouts[split] = layout

    if sheet and sheet is not True and _lies_among(Path(sheet), layouts.values()):
        raise SketchsmithError(
            f"{sheet} would lie among the data set's pictures, and be trained on. Choose another --sheet."
        )

    seen: dict[str, dict[Domain, dict[Source, Seen]]] = {}
    for split, layout in layouts.items():
        seen[split] = {
            domain: _read(sources, profile.encodings[domain], report, quiet)
            for domain, sources in list_sources(layout).items()
        }
        for domain, pictures in seen[split].items():
            if pictures:
                part = f"{split}{domain.upper()}"
                report.counts[part] = len(pictures)
                report.sizes[part] = dict(
                    Counter(f"{s.width}x{s.height} {s.form}" for s in pictures.values())
                )
            if split != "train":
                report.leaks |= _copies(pictures, seen["train"][domain])
    for a, b in zip(*found.sources.values(), strict=True) if found.paired else ():
        both = [seen["train"][domain].get(source) for domain, source in zip(DOMAINS, (a, b), strict=True)]
        if both[0] and both[1] and shapes_differ(both[0][:2], both[1][:2]):
            report.misshapen.append(f"{a.path} and {b.path}")
    if sheet is True:
        report.sheet = str(
            _write_default_sheet(_draw_sheet(found, profile, seen["train"]), layouts.values(), force)
        )
    elif sheet:
        content = encode_image(_draw_sheet(found, profile, seen["train"]), Path(sheet).suffix)
        report.sheet = str(write_output(sheet, content, force=force))
    return report


def _describe(layout: Layout) -> str:
    return f"side-by-side pairs in {layout.a}" if layout.side_by_side else f"A in {layout.a}, B in {layout.b}"


def _read(
    sources: Sequence[Source], encoding: Encoding, report: DataReport, quiet: bool
) -> dict[Source, Seen]:
    def look(source: Source) -> Seen:
        raster = source.read()
        with naming(source.path):
            return Seen(*raster.size, raster.describe(), resize(encoding.view(raster), THUMBNAIL, THUMBNAIL))

    seen = {}
    for source, outcome in zip(sources, attempt_each(look, sources, "Reading pictures", quiet), strict=True):
        if isinstance(outcome, Seen):
            seen[source] = outcome
        elif str(outcome) not in report.unreadable:
            report.unreadable.append(str(outcome))
    return seen


def _copies(tested: dict[Source, Seen], trained: dict[Source, Seen]) -> dict[str, str]:
    originals, finder = list(trained), CopyFinder([seen.thumbnail for seen in trained.values()])
    found = {source: finder.copies_of(seen.thumbnail) for source, seen in tested.items()}
    return {str(source.path): str(originals[copies[0]].path) for source, copies in found.items() if copies}


def _lies_among(path: Path, layouts: Iterable[Layout]) -> bool:
    """Whether a picture at `path` would be listed with the data, through linked folders too."""
    folders = {folder for layout in layouts for folder in (layout.a, layout.b)}
    folders |= {file.parent for folder in folders for file in list_images(folder)}
    return any(path.parent.resolve().is_relative_to(folder.resolve()) for folder in folders)


def _write_default_sheet(sheet: Picture, layouts: Iterable[Layout], force: bool) -> Path:
    content, here = encode_image(sheet), Path(contact_sheet.NAME)
    if not _lies_among(here, layouts):
        with suppress(WouldOverwrite):
            return write_output(here, content, force=force)
    return write_output(cache_folder() / here, content, force=True)


def _draw_sheet(found: DatasetScan, profile: DataProfile, seen: dict[Domain, dict[Source, Seen]]) -> Picture:
    """Rows of A above rows of B, so that partners stand one above the other."""
    side, columns = contact_sheet.CELL, contact_sheet.COLUMNS
    most = columns * contact_sheet.ROWS // len(DOMAINS)

    def cell(domain: Domain, source: Source) -> Picture:
        if (known := seen[domain].get(source)) is None:
            return np.full((side, side, 3), 128, np.uint8)
        scale = side / max(known.width, known.height)
        return resize(
            profile.encodings[domain].view(source.read()),
            *(max(1, round(scale * length)) for length in known[:2]),
        )

    cells = [[cell(domain, one) for one in subsample(found.sources[domain], most)] for domain in DOMAINS]
    rows = (domain[start : start + columns] for start in range(0, most, columns) for domain in cells)
    return grid([row for row in rows if row], contact_sheet.GAP)
