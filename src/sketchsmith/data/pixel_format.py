"""What kind of pixels a set of pictures has: their type, channels and range, or their classes."""

from collections import Counter
from collections.abc import Sequence

import numpy as np

from sketchsmith.data.glimpse import Glimpse
from sketchsmith.data.scan import Source
from sketchsmith.errors import SketchsmithError
from sketchsmith.images import Raster, Samples
from sketchsmith.images.writing import fits_png
from sketchsmith.inference.encoding import MAX_CLASSES, Encoding
from sketchsmith.utils.parallel import attempt_each
from sketchsmith.utils.sampling import subsample

# Data that fills less of its type's range than this is scaled by its own.
_NARROW = 0.25
_MOST_SEARCHED_FOR_CLASSES = 2000


def find_encoding(
    glimpses: Sequence[Glimpse], sources: Sequence[Source], *, keep_alpha: bool, find_colour_classes: bool
) -> Encoding:
    """Without `keep_alpha`, transparency is put on white. Class numbers are always looked for.

    With `find_colour_classes`, so are masks and label maps that would also do as pictures.
    """
    encoding = _stored_form(glimpses, keep_alpha)
    if 2 * sum(source.path.suffix.lower() == ".npy" for source in sources) > len(sources):
        encoding = encoding.model_copy(update={"suffix": ".npy"})
    usable = [one for one in glimpses if _has_channels(one.windows[0], encoding)]
    scaled = _with_range(encoding, usable)
    numbers = bool(scaled.low) and encoding.channels == 1
    if find_colour_classes or numbers:
        return _with_classes(scaled, usable, sources) or scaled
    return scaled


def _stored_form(glimpses: Sequence[Glimpse], keep_alpha: bool) -> Encoding:
    rasters = [one.windows[0] for one in glimpses]
    dtype = np.result_type(*{one.samples.dtype for one in rasters}).name
    forms = Counter((one.samples.shape[2], one.layout) for one in rasters if not _is_picture(one))
    transparent = [one for one in glimpses if one.windows[0].layout == "alpha" and _is_transparent(one)]
    if 2 * forms.total() > len(rasters):
        channels, layout = forms.most_common(1)[0][0]
    elif 2 * len(transparent) >= len(rasters) and (keep_alpha or all(map(_is_never_opaque, transparent))):
        channels, layout = (
            max(one.samples.shape[2] + one.samples.shape[2] % 2 for one in rasters if _is_picture(one)),
            "alpha",
        )
    else:
        channels, layout = 3 if any(one.samples.shape[2] > 2 for one in rasters) else 1, "picture"
    return Encoding(
        dtype=dtype,
        channels=channels,
        layout=layout,
        suffix=".png" if fits_png(dtype, channels, layout) else ".tif",
    )


def _is_picture(raster: Raster) -> bool:
    if raster.layout == "alpha":
        return raster.samples.dtype in ("u1", "u2")
    return raster.samples.shape[2] in (1, 3) and raster.layout in ("picture", "array")


def _is_transparent(glimpse: Glimpse) -> bool:
    return glimpse.low.dtype.kind == "u" and glimpse.low[-1] < 0.98 * np.iinfo(glimpse.low.dtype).max


def _is_never_opaque(glimpse: Glimpse) -> bool:
    """Then it is a fourth band, which tifffile and Pillow mark as opacity unless they are told otherwise."""
    opacity = glimpse.thumbnail[..., -1] / np.iinfo(glimpse.low.dtype).max
    return bool(((opacity > 0.02) & (opacity < 0.98)).mean() > 0.75)


def _has_channels(raster: Raster, encoding: Encoding) -> bool:
    return raster.samples.shape[2] == encoding.channels or (
        encoding.layout in ("picture", "alpha") and _is_picture(raster)
    )


def _with_range(encoding: Encoding, glimpses: Sequence[Glimpse]) -> Encoding:
    """Colours share one range, which keeps their balance. Each band has its own."""
    shared = encoding.layout in ("picture", "alpha")
    if encoding.layout == "picture":
        ends = [np.hstack([one.low, one.high]) for one in glimpses]
        low, high = np.array([[min(map(min, ends))], [max(map(max, ends))]], float)
    else:
        alike = [one for one in glimpses if len(one.low) == encoding.channels] or glimpses[:1]
        low, high = (
            np.min([one.low for one in alike], 0).astype(float),
            np.max([one.high for one in alike], 0).astype(float),
        )
    if encoding.dtype in ("uint8", "uint16"):
        filled = (high - low) / np.iinfo(encoding.dtype).max
        mixed = len({one.low.dtype for one in glimpses}) > 1
        if (
            mixed
            or (filled.max() if shared or encoding.dtype == "uint8" else filled.min()) >= _NARROW
            or not filled.any()
        ):
            return encoding
    high = np.where(high > low, high, low + 1)
    low, high = (tuple(np.broadcast_to(ends, encoding.channels).tolist()) for ends in (low, high))
    return encoding.model_copy(update={"low": low, "high": high})


def _with_classes(
    encoding: Encoding, glimpses: Sequence[Glimpse], sources: Sequence[Source]
) -> Encoding | None:
    if encoding.layout == "alpha" or encoding.channels not in (1, 3):
        return None
    windows = [_keys(window, encoding) for one in glimpses for window in one.windows]
    if any(one is None for one in windows) or not _form_regions(
        [one for one in windows if one is not None], encoding
    ):
        return None

    def values_of(source: Source) -> set[int]:
        keys = _keys(source.read(), encoding)
        # Each run of equal pixels counts once, which spares sorting them all.
        runs = (
            None
            if keys is None
            else keys.ravel()[np.flatnonzero(np.diff(keys.ravel(), prepend=keys[0, 0] - 1))]
        )
        return set(range(MAX_CLASSES + 1) if runs is None else np.unique(runs)[: MAX_CLASSES + 1].tolist())

    outcomes = attempt_each(values_of, subsample(sources, _MOST_SEARCHED_FOR_CLASSES), "Looking", quiet=True)
    sets = [one for one in outcomes if not isinstance(one, SketchsmithError)]
    counts = Counter(value for values in sets for value in values)
    palette = glimpses[0].windows[0].palette
    if any(one.windows[0].palette != palette for one in glimpses):
        palette = ()
    # A picture with a value of its own shows that new pictures will bring new ones, as in flat artwork.
    novel = sum(any(counts[value] == 1 for value in values) for values in sets)
    is_open = not palette and novel > max(len(sets) / 10, encoding.channels == 1)
    if not 2 <= len(counts) <= MAX_CLASSES or is_open:
        return None
    shifts = (0,) if encoding.channels == 1 else (32, 16, 0)
    classes = tuple(
        tuple(key if len(shifts) == 1 else key >> shift & 0xFFFF for shift in shifts)
        for key in sorted(counts)
    )
    return encoding.model_copy(update={"classes": classes, "palette": palette})


def _keys(raster: Raster, encoding: Encoding) -> Samples | None:
    """One whole number for each pixel's value, or None if the values are not such as classes have."""
    samples = raster.flattened() if _is_picture(raster) else raster.samples
    if samples.shape[2] not in (1, 3) or (samples.dtype.kind == "f" and (samples % 1).any()):
        return None
    if encoding.channels == 1:
        return samples[..., 0].astype(np.int64)
    if samples.dtype not in ("u1", "u2"):
        return None
    return np.broadcast_to(samples, (*samples.shape[:2], 3)) @ np.array([2**32, 2**16, 1])


def _form_regions(windows: Sequence[np.ndarray], encoding: Encoding) -> bool:
    """Classes fill regions. The greys of a smoothed edge do not, and the steps of a slope come in order."""
    left, right = (
        np.concatenate([one[:, part].ravel() for one in windows]) for part in (np.s_[:-1], np.s_[1:])
    )
    if not left.size or (left == right).mean() < 0.5:
        return False
    values, ranks = np.unique(np.concatenate([left, right]), return_inverse=True)
    left, right = ranks.reshape(2, -1)
    solid = np.bincount(left, left == right, len(values)) / np.maximum(
        1, np.bincount(left, minlength=len(values))
    )
    jumps = np.abs(left - right)[left != right]
    in_order = encoding.channels == 1 and len(values) > 4 and (jumps == 1).mean() > 0.9
    return len(values) <= MAX_CLASSES and float(np.median(solid)) > 0.6 and not in_order
