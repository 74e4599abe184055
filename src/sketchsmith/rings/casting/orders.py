"""What goes to the jeweller: the solid in each format, and the order pack with its job sheet."""

import base64
import hashlib
from html import escape
from importlib.resources import files
from string import Template

from sketchsmith.errors import SketchsmithError
from sketchsmith.images import encode_image
from sketchsmith.rings.casting import mesh_files
from sketchsmith.rings.casting.checks import Report, check
from sketchsmith.rings.design import Ring
from sketchsmith.rings.geometry.solids import solid
from sketchsmith.rings.rendering.lighting import REFLECTANCE
from sketchsmith.rings.rendering.pictures import Engine, render
from sketchsmith.rings.shop import STANDARD_SHOP, Shop

MEDIA_TYPES = {"stl": "model/stl", "obj": "model/obj", "3mf": "model/3mf", "glb": "model/gltf-binary"}
MAX_NOTE_LENGTH = 2000

_CASTING_WRITERS = {"stl": mesh_files.stl, "obj": mesh_files.obj, "3mf": mesh_files.three_mf}
_CAPTIONS = {
    "neural": "Preview from a neural network. The STL is the true shape.",
    "traced": "Path-traced from the design.",
}


def export(ring: Ring, kind: str, shop: Shop = STANDARD_SHOP) -> bytes:
    """The bytes of an `stl`, `obj`, `3mf` or `glb` file.

    The first three are for casting: they are in millimetres, carry the shop's allowances, and are refused
    for a ring that fails its check. GLB is for viewing, and shows any ring as finished, in metres.
    """
    kind = kind.lower().removeprefix(".")
    if kind not in MEDIA_TYPES:
        raise SketchsmithError(f"Cannot export as {kind!r:.20}. Use one of {', '.join(MEDIA_TYPES)}.")
    if kind == "glb":
        return mesh_files.glb(solid(ring), REFLECTANCE[shop.metal(ring.metal).look])
    check(ring, shop).require_castable()
    return _CASTING_WRITERS[kind](solid(ring, shop.allowances))


def pack(ring: Ring, shop: Shop = STANDARD_SHOP, *, note: str = "", engine: Engine = "neural") -> bytes:
    """A ZIP of ring.stl, ring.3mf, ring.json, ring.png and job-sheet.html. `note` is printed on the sheet."""
    if len(note) > MAX_NOTE_LENGTH:
        raise SketchsmithError(f"The note is over the limit of {MAX_NOTE_LENGTH:,} characters.")
    report = check(ring, shop)
    report.require_castable()
    picture = encode_image(render(ring, engine=engine, shop=shop))
    pattern = solid(ring, shop.allowances)
    return mesh_files.zipped(
        {
            "ring.stl": mesh_files.stl(pattern),
            "ring.3mf": mesh_files.three_mf(pattern),
            "ring.json": ring.to_json(),
            "ring.png": picture,
            "job-sheet.html": _job_sheet(ring, shop, report, picture, _CAPTIONS[engine], note),
        }
    )


def _job_sheet(ring: Ring, shop: Shop, report: Report, picture: bytes, caption: str, note: str) -> str:
    def table(rows: dict[str, str]) -> str:
        return "\n".join(
            f"<tr><th>{escape(name)}</th><td>{escape(value)}</td></tr>" for name, value in rows.items()
        )

    cast_weight = solid(ring, shop.allowances.model_copy(update={"shrinkage_percent": 0.0})).volume / 1000
    casting = {
        "Files": "ring.stl and ring.3mf, in millimetres",
        "Shrinkage allowance": f"{shop.allowances.shrinkage_percent:g}% in the files",
        "Polishing allowance": f"{shop.allowances.polish:g} mm a side in the files",
        "Weight as cast": f"{cast_weight * shop.metal(ring.metal).density:.2f} g, without sprues",
    }
    page = Template(files(__package__).joinpath("job_sheet.html").read_text(encoding="utf-8"))
    return page.substitute(
        shop=escape(shop.name),
        reference=hashlib.sha256(ring.with_locks(()).to_json().encode()).hexdigest()[:8].upper(),
        picture=base64.b64encode(picture).decode(),
        caption=caption,
        measurements=table(report.summary()),
        casting=table(casting),
        checks=table({f"✓ {finding.name.capitalize()}": finding.detail for finding in report.findings}),
        note=f'<h2>Note</h2>\n<p class="note">{escape(note)}</p>' if note else "",
    )
