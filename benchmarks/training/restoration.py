"""`restore` with default settings, beside a classical method, on test pictures at their own size.

    python -m benchmarks.training.restoration DATA STUDY... --work runs/restoration

DATA holds dirty-documents/ and low-light/. The other studies spoil the bright photos of low-light.
Use an idle machine.
"""

import urllib.request
from collections.abc import Callable
from pathlib import Path

import cyclopts
import numpy as np
from PIL import Image
from scipy import ndimage
from skimage import restoration

import sketchsmith
from benchmarks.cli.processes import measure
from benchmarks.studio.driving import running
from sketchsmith.images import list_images, read_samples, resize, write_image
from sketchsmith.images.arrays import cast
from sketchsmith.utils.files import write_atomically

Filter = Callable[[np.ndarray], np.ndarray]

NOISE, BLUR = 25, 2
A4 = (3508, 2480)
_RANDOM = np.random.default_rng(0)


def graded(photo: np.ndarray) -> np.ndarray:
    """Less saturation, more contrast, warm lights and cold shadows."""
    luma = (photo / 255 @ [0.3, 0.59, 0.11])[..., None]
    muted = luma + 0.7 * (photo / 255 - luma)
    return 255 * (0.6 * muted**2 * (3 - 2 * muted) + 0.4 * muted + (luma - 0.5) * [0.22, 0.04, -0.22])


SPOILED: dict[str, Callable[[np.ndarray], tuple[np.ndarray, np.ndarray]]] = {
    "noise": lambda photo: (photo + _RANDOM.normal(0, NOISE, photo.shape), photo),
    "blur": lambda photo: (
        ndimage.gaussian_filter(photo, (BLUR, BLUR, 0)) + _RANDOM.normal(0, 2, photo.shape),
        photo,
    ),
    "grade": lambda photo: (photo, graded(photo)),
    "enlarge": lambda photo: (resize(photo, photo.shape[1] // 4, photo.shape[0] // 4), photo),
}


def deconvolved(picture: np.ndarray, balance: float) -> np.ndarray:
    kernel = ndimage.gaussian_filter(np.pad([[1.0]], 4 * BLUR), BLUR)
    padded = np.pad(picture, ((32, 32), (32, 32), (0, 0)), "reflect")
    channels = [restoration.wiener(one, kernel, balance, clip=False) for one in padded.transpose(2, 0, 1)]
    return np.dstack(channels)[32:-32, 32:-32]


def denoised(picture: np.ndarray, strength: float) -> np.ndarray:
    return restoration.denoise_nl_means(picture, 5, 6, strength * NOISE, sigma=NOISE, channel_axis=2)


def classical(study: str, pairs: list[tuple[np.ndarray, np.ndarray]]) -> tuple[str, Filter]:
    """Each is told the true noise or blur, and its setting is the best on some training pairs."""

    def best(method: Callable[[np.ndarray, float], np.ndarray], settings: list[float]) -> Filter:
        errors = [sum(np.square(method(a, one) - b).mean() for a, b in pairs[::14]) for one in settings]
        return lambda picture: method(picture, settings[int(np.argmin(errors))])

    if study == "dirty-documents":
        return (
            "divided by a 21 px median",
            lambda page: 255 * page / ndimage.median_filter(page, (21, 21, 1)).clip(1),
        )
    if study == "low-light":
        mean = np.mean([bright.mean() for _, bright in pairs])
        return "scaled to the targets' mean", lambda dark: dark * mean / dark.mean()
    if study == "noise":
        return "non-local means", best(denoised, [0.3, 0.45, 0.6, 0.8])
    if study == "blur":
        return "Wiener deconvolution", best(deconvolved, [0.003, 0.01, 0.03, 0.1])
    if study == "grade":
        given, wanted = (
            np.vstack([pair[side][::8, ::8].reshape(-1, 3) for pair in pairs]) for side in (0, 1)
        )
        matrix = np.linalg.lstsq(np.c_[given, np.ones(len(given))], wanted)[0]
        return "the best colour matrix", lambda photo: photo @ matrix[:3] + matrix[3]

    def lanczos(small: np.ndarray) -> np.ndarray:
        size = (4 * small.shape[1], 4 * small.shape[0])
        return np.asarray(Image.fromarray(small.astype(np.uint8)).resize(size, Image.Resampling.LANCZOS))

    return "Lanczos", lanczos


def read_pairs(data: Path, split: str) -> dict[str, tuple[np.ndarray, np.ndarray]]:
    files = zip(*(list_images(data / f"{split}{side}") for side in "AB"), strict=True)
    return {a.stem: (read_samples(a).astype(float), read_samples(b).astype(float)) for a, b in files}


def spoil(photos: Path, study: str, out: Path) -> Path:
    for split in ("train", "test") if not out.exists() else ():
        for name, (_, photo) in read_pairs(photos, split).items():
            for side, picture in zip("AB", SPOILED[study](photo), strict=True):
                write_image(out / f"{split}{side}" / f"{name}.png", cast(picture, np.uint8))
    return out


def score(outputs: Path, targets: Path) -> str:
    scores = sketchsmith.evaluate(outputs, targets, metrics="psnr,ssim")
    return f"PSNR {scores['psnr']:.2f}, SSIM {scores['ssim']:.4f}"


def a4_page(data: Path, run: Path, work: Path) -> None:
    """The test pages, in rows, fill a page at 300 dpi."""
    pages, sheets = list(read_pairs(data, "test").values()), np.zeros((2, *A4, 1))
    top = count = 0
    while top < A4[0]:
        height = pages[count % len(pages)][0].shape[0]
        for left in range(0, A4[1], pages[0][0].shape[1]):
            place = sheets[:, top : top + height, left : left + pages[0][0].shape[1]]
            own = np.stack(pages[count % len(pages)])[:, : place.shape[1], : place.shape[2]]
            place[:, : own.shape[1]], height, count = own, min(height, own.shape[1]), count + 1
        top += height
    dirty, clean = (
        write_image(work / f"a4-{name}.png", cast(one, np.uint8))
        for name, one in zip("ab", sheets, strict=True)
    )
    cost = measure("translate", run, dirty, "--out", work / "a4.png", "--force")
    print(f"  A4 through translate: {score(work / 'a4.png', clean)}, in {cost}")
    with running("serve", str(run)) as (address, _):
        request = urllib.request.Request(f"{address}api/translate", dirty.read_bytes())
        with urllib.request.urlopen(request) as answer:
            print(
                f"  A4 through serve: {score(write_atomically(work / 'a4-served.png', answer.read()), clean)}"
            )


def main(data: Path, /, *studies: str, work: Path, minutes: float = 5) -> None:
    for study in studies:
        out = work / study
        folder = spoil(data / "low-light", study, out / "data") if study in SPOILED else data / study
        run = sketchsmith.train(folder, out / "run", minutes=minutes, quiet=True)
        sketchsmith.translate(run, folder / "testA", out / "outputs", quiet=True)
        name, method = classical(study, list(read_pairs(folder, "train").values()))
        for stem, (picture, _) in read_pairs(folder, "test").items():
            write_image(out / "classical" / f"{stem}.png", cast(method(picture), np.uint8))
        untouched = sketchsmith.evaluate(
            out / "outputs",
            folder / "testB",
            metrics="psnr,ssim",
            inputs=folder / "testA",
            report=out / "scores",
        ).inputs
        print(f"{study}, {run.steps:,} steps: {score(out / 'outputs', folder / 'testB')}")
        print(f"  {name}: {score(out / 'classical', folder / 'testB')}")
        print(f"  doing nothing: PSNR {untouched['psnr']:.2f}, SSIM {untouched['ssim']:.4f}", flush=True)
        if study == "dirty-documents":
            a4_page(folder, run.folder, out)


if __name__ == "__main__":
    cyclopts.run(main)
