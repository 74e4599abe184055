"""Rings, for the tests of `rings` and of its commands."""

import numpy as np
import pytest

from sketchsmith.rings import Ring, Strand


@pytest.fixture(scope="session")
def ring():
    return Ring.random(1)


@pytest.fixture(scope="session")
def ring_of():
    """Build a design from each strand's levels, unchecked, as if its file had been edited by hand."""

    def build(*strands, wire=1.5, height=11.5, metal="silver"):
        def strand(levels):
            return Strand(points=list(zip(np.arange(len(levels)) * 360 / len(levels), levels, strict=True)))

        return Ring(bore=17.3, height=height, wire=wire, metal=metal, strands=tuple(map(strand, strands)))

    return build
