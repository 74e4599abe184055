"""What goes to the jeweller: the solid in each format, and the order pack with its job sheet."""

from sketchsmith.errors import SketchsmithError
from sketchsmith.images import encode_image
from sketchsmith.rings.casting import mesh_files
from sketchsmith.rings.casting.checks import check, inspect, require_passed
from sketchsmith.rings.casting.job_sheet import job_sheet
from sketchsmith.rings.design import Ring
from sketchsmith.rings.geometry.solids import solid
from sketchsmith.rings.rendering.pictures import Engine, render
from sketchsmith.rings.shop import STANDARD_SHOP, Shop
from sketchsmith.utils.validation import validate

MEDIA_TYPES = {"stl": "model/stl", "obj": "model/obj", "3mf": "model/3mf", "glb": "model/gltf-binary"}
EXPORT_FORMATS = (*MEDIA_TYPES, "dxf")
MAX_NOTE_LENGTH = 2000

_CURVE_STEP = 0.1
_CASTING_WRITERS = {"stl": mesh_files.stl, "obj": mesh_files.obj, "3mf": mesh_files.three_mf}
_CAPTIONS = {
    "neural": "Preview from a neural network. The STL is the true shape.",
    "traced": "Path-traced from the design.",
}


def export(ring: Ring, kind: str, shop: Shop = STANDARD_SHOP) -> bytes:
    """The bytes of an `stl`, `obj`, `3mf`, `glb` or `dxf` file.

    The first three are for casting: they are in millimetres, carry the shop's allowances, and are refused
    for a ring that fails its check. GLB is for viewing, and shows any ring as finished, in metres.
    DXF holds the finished ring's centre curves, in millimetres.
    """
    kind = kind.lower().removeprefix(".")
    if kind not in EXPORT_FORMATS:
        raise SketchsmithError(f"Cannot export as {kind!r:.20}. Use one of {', '.join(EXPORT_FORMATS)}.")
    if kind == "dxf":
        return _curves(ring)
    if kind == "glb":
        return mesh_files.glb(solid(ring, limits=shop.limits), shop.metal(ring.metal).reflectance)
    require_passed(inspect(ring, shop))
    return _CASTING_WRITERS[kind](solid(ring, shop.allowances, shop.limits))


def _curves(ring: Ring) -> bytes:
    layers = {f"STRAND_{n}": line for n, line in enumerate(ring.centre_lines(_CURVE_STEP), start=1)}
    if pad := ring.placed_pad():
        layers["PAD"] = ring.band.wrap(pad.outline(_CURVE_STEP))
    return mesh_files.dxf(layers)


def pack(
    ring: Ring,
    shop: Shop = STANDARD_SHOP,
    *,
    note: str = "",
    engine: Engine = "neural",
    size_system: str | None = None,
    reference: str | None = None,
) -> bytes:
    """A ZIP of ring.stl, ring.3mf, ring.dxf, ring.json, ring.png and job-sheet.html, which has no price.

    `note` is printed on the sheet. `size_system` replaces the design's own, and `reference` its digest.
    """
    if len(note) > MAX_NOTE_LENGTH:
        raise SketchsmithError(f"The note is over the limit of {MAX_NOTE_LENGTH:,} characters.")
    if size_system is not None:
        ring = validate(Ring, dict(ring) | {"size_system": size_system}, "The order")
    report = check(ring, shop)
    report.require_castable()
    picture = encode_image(render(ring, engine=engine, shop=shop))
    pattern = solid(ring, shop.allowances, shop.limits)
    sheet = job_sheet(ring, shop, report, picture, _CAPTIONS[engine], note, reference)
    return mesh_files.zipped(
        {
            "ring.stl": mesh_files.stl(pattern),
            "ring.3mf": mesh_files.three_mf(pattern),
            "ring.dxf": _curves(ring),
            "ring.json": ring.to_json(),
            "ring.png": picture,
            "job-sheet.html": sheet,
        }
    )
