"""Taking a few of many."""

import math
from collections.abc import Sequence


def subsample[Item](items: Sequence[Item], most: int) -> Sequence[Item]:
    """At most `most` items, evenly spaced."""
    return items[:: max(1, math.ceil(len(items) / most))]
