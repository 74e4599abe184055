"""Whether a ring can be cast, measured on the solid that would be sent."""

import numpy as np
from pydantic import BaseModel, computed_field

from sketchsmith.errors import SketchsmithError
from sketchsmith.rings.design import Ring
from sketchsmith.rings.geometry.flaws import find_flaws, outline
from sketchsmith.rings.geometry.solids import Solid, join_wires, price, solid, weight
from sketchsmith.rings.shop import STANDARD_SHOP, Shop
from sketchsmith.rings.sizes import describe_size, nearest_sizes

BORE_TOLERANCE = 0.02

_FACET_TOLERANCE = 0.01  # Millimetres that faceting may take off the wire.


class Finding(BaseModel):
    name: str
    passed: bool
    detail: str


class Report(BaseModel):
    """Measurements of the finished solid in millimetres, cubic millimetres and grams."""

    ordered_bore: float
    bore: float
    sizes: dict[str, str]
    outer_diameter: float
    height: float
    wire: float
    volume: float
    metal: str
    weight: float
    price: float | None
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
        return rows if self.price is None else rows | {"Price": f"{self.price:,.2f} {self.currency}".strip()}

    def require_castable(self) -> None:
        if not self.castable:
            failures = "; ".join(f"{each.name}: {each.detail}" for each in self.findings if not each.passed)
            raise SketchsmithError(
                f"This ring cannot be cast ({failures}). "
                "'sketchsmith ring edit' repairs it, or says what to change."
            )


def check(ring: Ring, shop: Shop = STANDARD_SHOP) -> Report:
    metal, limits, body = shop.metal(ring.metal), shop.limits, solid(ring)
    bore = 2 * inner_radius(body.vertices[body.faces])
    outer_diameter = 2 * float(np.hypot(*body.vertices[:, :2].T).max())
    wire = (outer_diameter - bore) / 2
    open_edges = _count_open_edges(body)
    # Wires overlap by the set share just where their cores, that much thinner, still touch.
    cores = len(join_wires(ring, ring.wire * (1 - limits.joint_overlap) / 2, sides=16))
    overlap = f"{limits.joint_overlap * ring.wire:.2f} mm"

    outlines = [outline(ring.band, strand) for strand in ring.control_points()]
    flaws = find_flaws(ring.band, outlines, limits)
    bend_radius = ring.wire / 2 / max(each.tightest_bend for each in outlines)
    narrow = [f"{flaw.kind} at {flaw.angle:.0f}°" for flaw in flaws if flaw.kind in ("window", "slit")]

    findings = (
        ("one piece", body.pieces == 1, f"{body.pieces} piece{'s' * (body.pieces != 1)}"),
        ("watertight", open_edges == 0, f"{open_edges} open edges in {len(body.faces):,} triangles"),
        ("bore", abs(bore - ring.bore) <= BORE_TOLERANCE, f"{bore:.3f} mm for a size of {ring.bore:.3f} mm"),
        (
            "wire",
            wire + _FACET_TOLERANCE >= metal.min_wire and ring.wire >= metal.min_wire,
            f"{wire:.2f} mm, and this metal needs {metal.min_wire:g} mm",
        ),
        (
            "joints",
            cores == 1,
            f"every strand is held by an overlap of {overlap} or more"
            if cores == 1
            else f"{cores} parts overlap by less than {overlap}",
        ),
        (
            "bends",
            all(flaw.kind != "fold" for flaw in flaws),
            f"the tightest has a radius of {bend_radius:.2f} mm, on a wire of radius {ring.wire / 2:.2f} mm",
        ),
        (
            "openings",
            not narrow,
            f"under {limits.min_gap:g} mm wide: {', '.join(narrow)}"
            if narrow
            else "no tiny windows or long slits",
        ),
    )
    return Report(
        ordered_bore=ring.bore,
        bore=round(bore, 3),
        sizes=nearest_sizes(ring.bore),
        outer_diameter=round(outer_diameter, 3),
        height=round(float(np.ptp(body.vertices[:, 2])), 3),
        wire=round(wire, 3),
        volume=round(body.volume, 2),
        metal=metal.label,
        weight=round(weight(ring, shop), 3),
        price=price(ring, shop),
        currency=shop.currency,
        findings=[Finding(name=name, passed=passed, detail=detail) for name, passed, detail in findings],
    )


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
