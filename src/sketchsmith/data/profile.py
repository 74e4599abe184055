"""What a data set is: found once, for training, `data check`, the report and the model file."""

import math
import statistics
from collections import defaultdict
from contextlib import suppress
from typing import Any, Literal

import numpy as np

from sketchsmith.data.domains import DOMAINS, OTHER, Domain
from sketchsmith.data.glimpse import Glimpse
from sketchsmith.data.handedness import handedness
from sketchsmith.data.metadata import has_conditions
from sketchsmith.data.overlap import shared_patches
from sketchsmith.data.pixel_format import find_encoding
from sketchsmith.data.probe import Fit, Window, fit_locally, shared_structure
from sketchsmith.data.scan import DatasetScan, shapes_differ
from sketchsmith.errors import SketchsmithError
from sketchsmith.images import resize
from sketchsmith.inference import canvas
from sketchsmith.inference.detail import measure_detail_gain
from sketchsmith.inference.encoding import Encoding
from sketchsmith.utils.validation import Schema

Job = Literal["restore", "measure", "invent", "edit", "redraw"]
"""The targets follow from the pixels nearby; or they do not, but are measurements or labels, which must
not be made up; or they hold what their inputs do not. Without pairs, the
two sets have much in common, or little."""

METHOD_FOR: dict[Job, str] = {
    "restore": "restore",
    "measure": "restore",
    "invent": "csgan-plus",
    "edit": "cut-plus",
    "redraw": "cut-plus",
}

# Shares of the targets that the probe explains. The lower is enough where partners' shapes line up.
_FOLLOWS, _MOSTLY_FOLLOWS = 0.9, 0.7
_LINED_UP = 0.75
# The share of the targets' variance that must hang on the whole picture before a model is shown that.
_BY_PICTURE = 0.02
_HANDED = 0.6
# The share of patches that could be from either set, of at most a half.
_IN_COMMON = 0.12


class DataProfile(Schema):
    job: Job
    reason: str
    encodings: dict[Domain, Encoding]
    size: int
    """The side of a square of a typical picture's area."""
    aspect: float = 1
    """A typical target's width over its height."""
    magnification: int = 1
    """How many times as wide as their inputs the targets are."""
    needs_whole_picture: bool = False
    """Whether exposure or colour is changed differently from one picture to the next."""
    exposure_varies: bool = False
    """Whether most of that is one gain for each picture."""
    detail_gains: dict[Domain, float] = {}  # noqa: RUF012 (pydantic copies defaults)
    """How much of its partner's finest detail each domain holds."""
    against_mirroring: str = ""
    from_version_1: bool = False
    """Such a run keeps its held-out split, and its models carry no detail over."""

    @property
    def method(self) -> str:
        return METHOD_FOR[self.job]

    @property
    def paired(self) -> bool:
        return self.job not in ("edit", "redraw")

    def describe_pixels(self) -> str:
        larger = f" Targets are {self.magnification}x as large." if self.magnification > 1 else ""
        return f"A is {self.encodings['a'].describe()}. B is {self.encodings['b'].describe()}.{larger}"

    def describe_mirroring(self) -> str:
        return (
            f"off, since {self.against_mirroring}."
            if self.against_mirroring
            else "on, since nothing speaks against it."
        )


def profile_dataset(scan: DatasetScan, target: Domain) -> DataProfile:
    """For the direction that generates `target`."""
    source = OTHER[target]
    # Conditions may ask for a colour between those that were seen.
    files = {domain: [one.path for one in scan.sources[domain]] for domain in DOMAINS}
    steered = any(has_conditions(getattr(scan.layout, domain), files[domain]) for domain in DOMAINS)

    def encoding_of(domain: Domain, keep_alpha: bool, colour_classes: bool) -> Encoding:
        sources = scan.sources[domain] + scan.singles[domain]
        return find_encoding(
            scan.glimpses[domain], sources, keep_alpha=keep_alpha, find_colour_classes=colour_classes
        )

    encodings = {target: encoding_of(target, scan.paired, scan.paired and not steered)}
    encodings[source] = encoding_of(source, encodings[target].layout == "alpha", False)
    parts = {
        domain: [_as_floats(one, encodings[domain]) for one in scan.glimpses[domain]] for domain in DOMAINS
    }
    against = "a condition may be a direction" if steered else _handed(parts[target])
    found: dict[str, Any] = {"encodings": encodings, "size": typical_size(scan), "against_mirroring": against}
    found["aspect"] = statistics.median(one.size[0] / one.size[1] for one in scan.glimpses[target])
    if not scan.paired:
        found["job"], found["reason"] = _unpaired_job(shared_patches(*parts.values()))
        return DataProfile.model_validate(found)

    windows = [
        Window(pair, resize(own, partner.shape[1], partner.shape[0]), partner)
        for pair, both in enumerate(zip(parts[source], parts[target], strict=True))
        if all(both) and not shapes_differ(*(scan.glimpses[domain][pair].size for domain in DOMAINS))
        for own, partner in zip(*both, strict=True)
    ]
    fit, lined_up = fit_locally(windows), bool(windows) and shared_structure(windows) > _LINED_UP
    found["job"], found["reason"] = _job(fit, lined_up, encodings[target])
    found["magnification"] = _magnification(scan.glimpses[source], scan.glimpses[target])
    if fit and lined_up and min(fit.by_picture, fit.error) > _BY_PICTURE:
        exposed = fit_locally(_at_target_brightness(windows))
        found["needs_whole_picture"] = True
        found["exposure_varies"] = exposed is not None and exposed.error < fit.error / 2
    if lined_up and not any(one.classes for one in encodings.values()):
        pairs = [(one.source, one.target) for one in windows]
        found["detail_gains"] = {
            target: measure_detail_gain(pairs),
            source: measure_detail_gain([pair[::-1] for pair in pairs]),
        }
    if fit and fit.mirrored_error > 1.25 * fit.error + 0.02:
        found["against_mirroring"] = "a mirrored input would not have the mirrored target"
    return DataProfile.model_validate(found)


def profile_as_version_1(scan: DatasetScan) -> DataProfile:
    """A run from a version 1 checkpoint goes on with its pictures read as a viewer shows them."""
    encodings = {}
    for domain in DOMAINS:
        viewed = []
        for glimpse in scan.glimpses[domain]:
            with suppress(SketchsmithError):
                viewed.append(glimpse.windows[0].as_viewed())
        dtype = "uint16" if any(one.dtype == np.uint16 for one in viewed) else "uint8"
        encodings[domain] = Encoding(dtype=dtype, channels=max((one.shape[2] for one in viewed), default=3))
    job: Job = "invent" if scan.paired else "redraw"
    return DataProfile(job=job, reason="", encodings=encodings, size=typical_size(scan), from_version_1=True)


def typical_size(scan: DatasetScan) -> int:
    sides = [[math.sqrt(math.prod(one.size)) for one in scan.glimpses[domain]] for domain in DOMAINS]
    return round(statistics.median(map(max, *sides, strict=True) if scan.paired else sides[0] + sides[1]))


def _as_floats(glimpse: Glimpse, encoding: Encoding) -> list[np.ndarray]:
    """Nothing, for a picture of another kind than the rest. Training will name it."""
    try:
        levels = [encoding.encode(window) for window in glimpse.windows]
    except SketchsmithError:
        return []
    return [canvas.to_nchw(one[None], encoding.width)[0].transpose(1, 2, 0) for one in levels]


def _at_target_brightness(windows: list[Window]) -> list[Window]:
    sums: dict[int, np.ndarray] = defaultdict(lambda: np.full(2, 1e-3))
    for pair, source, target in windows:
        sums[pair] += source.mean() + 1, target.mean() + 1
    return [
        one._replace(source=(one.source + 1) * float(sums[one.pair][1] / sums[one.pair][0]))
        for one in windows
    ]


def _job(fit: Fit | None, lined_up: bool, targets: Encoding) -> tuple[Job, str]:
    share = f"a quick fit explains {fit.explained:.0%} of them" if fit else "there are too few to try a fit"
    if fit and fit.explained >= (_MOSTLY_FOLLOWS if lined_up else _FOLLOWS):
        return "restore", f"since the targets follow from their inputs pixel by pixel ({share})"
    is_photo = targets.dtype == "uint8" if targets.channels == 1 else targets.is_plain
    if targets.classes or targets.suffix != ".png" or not (is_photo or targets.layout == "alpha"):
        kind = "labels" if targets.classes else "measurements"
        return "measure", f"since the targets are {kind}, which must not be made up"
    loosely = ", and their edges do not line up" if fit and fit.explained >= _MOSTLY_FOLLOWS else ""
    return "invent", f"since the targets hold what their inputs do not show ({share}{loosely})"


def _unpaired_job(shared: float) -> tuple[Job, str]:
    share = f"in common ({2 * min(shared, 0.5):.0%} of their patches could be from either)"
    if shared >= _IN_COMMON:
        return "edit", f"changing only what differs, since the sets have much {share}"
    return "redraw", f"drawing each picture anew, since the sets have little {share}"


def _magnification(sources: list[Glimpse], targets: list[Glimpse]) -> int:
    """Data sets often round a small picture's size, so a target may be a few pixels off."""
    sizes = np.array([(one.size, other.size) for one, other in zip(sources, targets, strict=True)])
    factor = round(float(np.median(sizes[:, 1] / sizes[:, 0])))
    exact = (np.abs(sizes[:, 1] - factor * sizes[:, 0]) < factor).all(1)
    return factor if factor > 1 and exact.mean() >= 0.9 else 1


def _handed(pictures: list[list[np.ndarray]]) -> str:
    readable = list(filter(None, pictures))
    # Among few pictures, chance alone gives some lean.
    if readable and handedness(readable) > _HANDED + 4 / len(readable):
        return "the targets differ from their mirror images, as text and one-sided light do"
    return ""
