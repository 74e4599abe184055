"""Rings of woven wire: design one, see it, check it and send it to be cast."""

from sketchsmith.rings.casting.checks import Finding, Report, check
from sketchsmith.rings.casting.orders import EXPORT_FORMATS, MEDIA_TYPES, export, pack
from sketchsmith.rings.datasets import dataset, restyle
from sketchsmith.rings.design import MAX_DESIGN_BYTES, MAX_STRAND_POINTS, Edit, Ring, Strand
from sketchsmith.rings.fitting import Fit, fit
from sketchsmith.rings.fitting.strands import redraw_strand
from sketchsmith.rings.geometry.pad import engraving_room
from sketchsmith.rings.geometry.solids import Solid, cast_weight, price, solid, weight
from sketchsmith.rings.geometry.weaving import TooWeak
from sketchsmith.rings.metals import LOOKS
from sketchsmith.rings.offer import LiveShop, NamedDesign, collection, require_offered
from sketchsmith.rings.options import DEFAULT_AMOUNT, PATTERNS, RANGES
from sketchsmith.rings.rendering.camera import PIXEL_RANGE, TILT_RANGE, VIEWS, View
from sketchsmith.rings.rendering.folders import render_folder
from sketchsmith.rings.rendering.lighting import BACKDROP, LIGHT, LIGHT_RANGE
from sketchsmith.rings.rendering.pictures import render, render_sketch, shipped_model, turntable
from sketchsmith.rings.rendering.sketches import STYLES, sketch
from sketchsmith.rings.rendering.svg import sketch_svg
from sketchsmith.rings.rendering.tracing import trace
from sketchsmith.rings.share_codes import from_share_code, to_share_code
from sketchsmith.rings.shop import STANDARD_SHOP, Shop
from sketchsmith.rings.sizes import describe_size, nearest_sizes, parse_size

__all__ = [
    "BACKDROP",
    "DEFAULT_AMOUNT",
    "EXPORT_FORMATS",
    "LIGHT",
    "LIGHT_RANGE",
    "LOOKS",
    "MAX_DESIGN_BYTES",
    "MAX_STRAND_POINTS",
    "MEDIA_TYPES",
    "PATTERNS",
    "PIXEL_RANGE",
    "RANGES",
    "STANDARD_SHOP",
    "STYLES",
    "TILT_RANGE",
    "VIEWS",
    "Edit",
    "Finding",
    "Fit",
    "LiveShop",
    "NamedDesign",
    "Report",
    "Ring",
    "Shop",
    "Solid",
    "Strand",
    "TooWeak",
    "View",
    "cast_weight",
    "check",
    "collection",
    "dataset",
    "describe_size",
    "engraving_room",
    "export",
    "fit",
    "from_share_code",
    "nearest_sizes",
    "pack",
    "parse_size",
    "price",
    "redraw_strand",
    "render",
    "render_folder",
    "render_sketch",
    "require_offered",
    "restyle",
    "shipped_model",
    "sketch",
    "sketch_svg",
    "solid",
    "to_share_code",
    "trace",
    "turntable",
    "weight",
]
