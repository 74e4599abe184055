"""Rings of woven wire: design one, see it, check it and send it to be cast."""

from sketchsmith.rings.camera import PIXEL_RANGE, TILT_RANGE, View
from sketchsmith.rings.checks import Finding, Report, check
from sketchsmith.rings.datasets import dataset, restyle
from sketchsmith.rings.design import MAX_DESIGN_BYTES, RANGES, Ring, Strand
from sketchsmith.rings.lighting import BACKDROP, LIGHT, LIGHT_RANGE
from sketchsmith.rings.orders import MEDIA_TYPES, export, pack
from sketchsmith.rings.rendering import render, render_sketch, shipped_model, turntable
from sketchsmith.rings.shops import LOOKS, STANDARD_SHOP, Shop
from sketchsmith.rings.sizes import describe_size, nearest_sizes, parse_size
from sketchsmith.rings.sketches import STYLES, sketch
from sketchsmith.rings.solids import Solid, price, solid, weight
from sketchsmith.rings.svg import sketch_svg
from sketchsmith.rings.tracing import trace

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
