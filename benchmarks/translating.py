"""How long translating takes, through the command and through Python, on small and large inputs.

python benchmarks/translating.py MODEL
"""

import statistics
import tempfile
import timeit
from pathlib import Path

import cyclopts
from processes import measure

import sketchsmith
from sketchsmith import rings
from sketchsmith.images import resize, write_image


def main(model: Path, /) -> None:
    picture = rings.render(rings.Ring.random(0), pixels=256)
    translator = sketchsmith.load(model)
    seconds = statistics.median(timeit.repeat(lambda: translator(picture), number=1, repeat=30))
    print(f"Python, one picture of 256 px, warm: {1000 * seconds:.1f} ms")
    print("--help:", measure("--help"))
    with tempfile.TemporaryDirectory() as scratch:
        folder = Path(scratch)
        for number in range(1000):
            write_image(folder / "many" / f"{number}.jpg", picture)
        quarter = write_image(folder / "quarter.jpg", resize(picture, 4000, 3000))
        large = write_image(folder / "large.jpg", resize(picture, 8000, 6000))
        for name, arguments in {
            "one picture of 256 px": [folder / "many" / "0.jpg"],
            "1,000 of them": [folder / "many"],
            "4,000x3,000": [quarter],
            "4,000x3,000, native": [quarter, "--native"],
            "8,000x6,000, native": [large, "--native"],
        }.items():
            print(f"{name}:", measure("translate", model, *arguments, "--out", folder / "out"), flush=True)


if __name__ == "__main__":
    cyclopts.run(main)
