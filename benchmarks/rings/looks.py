"""Would you wear them? A sheet of 24 new rings for each pattern, to judge by eye.

python -m benchmarks.rings.looks --out runs/ring-looks [--seed 1000]
"""

from pathlib import Path

import cyclopts

from sketchsmith import rings
from sketchsmith.images import grid, write_image

ROWS, COLUMNS = 4, 6


def main(*, out: Path, seed: int = 1000) -> None:
    for pattern in rings.PATTERNS:
        pictures = [
            rings.render(rings.Ring.random(seed + number, pattern=pattern, metal="yellow-gold"))[40:360]
            for number in range(ROWS * COLUMNS)
        ]
        rows = [pictures[start : start + COLUMNS] for start in range(0, len(pictures), COLUMNS)]
        print(write_image(out / f"{pattern}.png", grid(rows)))


if __name__ == "__main__":
    cyclopts.run(main)
