"""Rings of woven wire: design one, see it, check it and send it to be cast."""

from sketchsmith.rings.casting.checks import Finding, Report, check
from sketchsmith.rings.casting.orders import MEDIA_TYPES, export, pack
from sketchsmith.rings.datasets import dataset, restyle
from sketchsmith.rings.design import MAX_DESIGN_BYTES, RANGES, Ring, Strand
from sketchsmith.rings.geometry.solids import Solid, price, solid, weight
from sketchsmith.rings.rendering.camera import PIXEL_RANGE, TILT_RANGE, View
from sketchsmith.rings.rendering.lighting import BACKDROP, LIGHT, LIGHT_RANGE
from sketchsmith.rings.rendering.pictures import render, render_sketch, shipped_model, turntable
from sketchsmith.rings.rendering.sketches import STYLES, sketch
from sketchsmith.rings.rendering.svg import sketch_svg
from sketchsmith.rings.rendering.tracing import trace
from sketchsmith.rings.shop import LOOKS, STANDARD_SHOP, Shop
from sketchsmith.rings.sizes import describe_size, nearest_sizes, parse_size

__all__ = [
    "BACKDROP",
    "LIGHT",
    "LIGHT_RANGE",
    "LOOKS",
    "MAX_DESIGN_BYTES",
    "MEDIA_TYPES",
    "PIXEL_RANGE",
    "RANGES",
    "STANDARD_SHOP",
    "STYLES",
    "TILT_RANGE",
    "Finding",
    "Report",
    "Ring",
    "Shop",
    "Solid",
    "Strand",
    "View",
    "check",
    "dataset",
    "describe_size",
    "export",
    "nearest_sizes",
    "pack",
    "parse_size",
    "price",
    "render",
    "render_sketch",
    "restyle",
    "shipped_model",
    "sketch",
    "sketch_svg",
    "solid",
    "trace",
    "turntable",
    "weight",
]
