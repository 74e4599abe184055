"""Whether a ring can be cast, measured on the very mesh that is exported."""

import numpy as np
from pydantic import BaseModel, Field, computed_field

from sketchsmith.errors import SketchsmithError
from sketchsmith.rings.design import Ring
from sketchsmith.rings.geometry.flaws import MAX_BEND, outline
from sketchsmith.rings.geometry.solids import Solid, cast_weight, price, solid, weight
from sketchsmith.rings.geometry.strength import strength
from sketchsmith.rings.shop import STANDARD_SHOP, Shop
from sketchsmith.rings.sizes import describe_size, nearest_sizes

BORE_TOLERANCE = 0.02

_FACET_TOLERANCE = 0.01  # Millimetres that faceting may take off the wire.


class Finding(BaseModel):
    name: str
    passed: bool
    detail: str


class Report(BaseModel):
    """The finished ring in millimetres, cubic millimetres and grams, and findings on the casting file."""

    ordered_bore: float
    size_system: str
    bore: float
    sizes: dict[str, str]
    outer_diameter: float
    height: float
    wire: float
    volume: float
    metal: str
    weight: float
    cast_weight: float = Field(description="With the polishing allowance. The price is for this.")
    strength: float = Field(description="A plain band of 1 mm wire has 1.")
    price: float | None
    price_text: str | None
    currency: str
    findings: list[Finding]

    @computed_field  # type: ignore[prop-decorator]
    @property
    def castable(self) -> bool:
        return all(finding.passed for finding in self.findings)

    def summary(self) -> dict[str, str]:
        """The measurements as a person reads them."""
        rows = {
            "Size": describe_size(self.ordered_bore),
            "Outer diameter": f"{self.outer_diameter:.2f} mm",
            "Height": f"{self.height:.2f} mm",
            "Wire": f"{self.wire:.2f} mm",
            "Metal": self.metal,
            "Volume": f"{self.volume:.0f} mm³",
            "Weight": f"{self.weight:.2f} g",
        }
        if self.cast_weight != self.weight:
            rows["Weight as cast"] = f"{self.cast_weight:.2f} g"
        return rows if self.price_text is None else rows | {"Price": self.price_text}

    def require_castable(self) -> None:
        require_passed(self.findings)


def require_passed(findings: list[Finding]) -> None:
    if failures := "; ".join(f"{each.name}: {each.detail}" for each in findings if not each.passed):
        raise SketchsmithError(
            f"This ring cannot be cast ({failures}). "
            "'sketchsmith ring edit' repairs it, or says what to change."
        )


def check(ring: Ring, shop: Shop = STANDARD_SHOP) -> Report:
    body, cost = solid(ring, limits=shop.limits), price(ring, shop)
    bore, outer_diameter = _diameters(body)
    return Report(
        ordered_bore=ring.bore,
        size_system=ring.size_system,
        bore=round(bore, 3),
        sizes=nearest_sizes(ring.bore),
        outer_diameter=round(outer_diameter, 3),
        height=round(float(np.ptp(body.vertices[:, 2])), 3),
        wire=round((outer_diameter - bore) / 2, 3),
        volume=round(body.volume, 2),
        metal=shop.metal(ring.metal).label,
        weight=round(weight(ring, shop), 3),
        cast_weight=round(cast_weight(ring, shop), 3),
        strength=round(strength(ring.band, ring.control_points()).least, 2),
        price=cost,
        price_text=None if cost is None else shop.format_price(cost),
        currency=shop.currency,
        findings=inspect(ring, shop),
    )


def inspect(ring: Ring, shop: Shop) -> list[Finding]:
    """Each check of the casting file, which has the shop's allowances."""
    metal, limits, allowances = shop.metal(ring.metal), shop.limits, shop.allowances
    pattern = solid(ring, allowances, limits)
    inner, outer = (diameter / allowances.growth for diameter in _diameters(pattern))
    bore, wire = inner + 2 * allowances.polish, (outer - inner) / 2 - 2 * allowances.polish
    pieces, open_edges = pattern.pieces, _count_open_edges(pattern)
    opening = pattern.narrowest_opening(limits.min_gap)
    parts = _count_parts(ring, ring.wire * (1 - limits.joint_overlap))
    overlap = f"{limits.joint_overlap * ring.wire:.2f} mm"
    bend = max(outline(ring.band, strand).tightest_bend for strand in ring.control_points())
    frame = strength(ring.band, ring.control_points())

    findings = (
        ("one piece", pieces == 1, f"{pieces} piece{'s' * (pieces != 1)}"),
        ("watertight", open_edges == 0, f"{open_edges} open edges in {len(pattern.faces):,} triangles"),
        ("bore", abs(bore - ring.bore) <= BORE_TOLERANCE, f"{bore:.3f} mm for a size of {ring.bore:.3f} mm"),
        (
            "wire",
            wire + _FACET_TOLERANCE >= metal.min_wire and ring.wire >= metal.min_wire,
            f"{wire:.2f} mm, and this metal needs {metal.min_wire:g} mm",
        ),
        (
            "joints",
            parts == 1,
            f"every strand is held by an overlap of {overlap} or more"
            if parts == 1
            else f"{parts} parts overlap by less than {overlap}",
        ),
        (
            "bends",
            bend <= MAX_BEND,
            f"the tightest has a radius of {ring.wire / 2 / bend:.2f} mm, "
            f"on a wire of radius {ring.wire / 2:.2f} mm",
        ),
        (
            "openings",
            opening >= limits.min_gap,
            f"none is under {limits.min_gap:g} mm wide"
            if opening >= limits.min_gap
            else f"one is {opening:.2f} mm wide, and the least is {limits.min_gap:g} mm",
        ),
        (
            "strength",
            frame.least >= limits.min_strength,
            f"{frame.least:.2f} times that of a plain 1 mm band, squeezed "
            f"{'across' if frame.least == frame.across else 'along the finger'}, "
            f"and it needs {limits.min_strength:g}",
        ),
    )
    return [Finding(name=name, passed=passed, detail=detail) for name, passed, detail in findings]


def _diameters(body: Solid) -> tuple[float, float]:
    """The inner and the outer."""
    radii = np.hypot(*body.vertices[:, :2].T)
    innermost = body.faces[(radii < radii.min() + 0.05)[body.faces].any(axis=1)]
    return 2 * inner_radius(body.vertices[innermost]), 2 * float(radii.max())


def _count_parts(ring: Ring, reach: float) -> int:
    """How many groups the strands form, when two are joined only if their centres come within `reach`."""
    from scipy.sparse import csgraph
    from scipy.spatial import KDTree

    trees = [KDTree(line) for line in ring.centre_lines(0.1)]
    joined = [[one.count_neighbors(other, reach) for one in trees] for other in trees]
    return csgraph.connected_components(np.array(joined), directed=False)[0]


def inner_radius(triangles: np.ndarray) -> float:
    """How near the surface comes to the axis. That can be midway along an edge, not only at a vertex."""
    starts = triangles[..., :2]
    steps = np.roll(starts, 1, axis=1) - starts
    shares = -np.einsum("...i,...i", starts, steps) / np.maximum(np.einsum("...i,...i", steps, steps), 1e-12)
    nearest = starts + shares.clip(0, 1)[..., None] * steps
    return float(np.einsum("...i,...i", nearest, nearest).min() ** 0.5)


def _count_open_edges(body: Solid) -> int:
    """Edges that lack exactly one twin, once equal vertices are welded as an STL reader welds them."""
    _, welded = np.unique(np.ascontiguousarray(body.vertices + 0.0).view("V12").ravel(), return_inverse=True)
    starts = welded[body.faces]
    ends = np.roll(starts, 1, axis=1)
    _, uses = np.unique(np.minimum(starts, ends) * len(welded) + np.maximum(starts, ends), return_counts=True)
    return int((uses != 2).sum())
