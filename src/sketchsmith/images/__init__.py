"""Reading and writing pictures: the only place that does."""

from sketchsmith.images.arrays import Half, Picture, Samples, as_picture, grid, resize, take_half
from sketchsmith.images.formats import FORMATS, is_clutter, list_images
from sketchsmith.images.reading import (
    MAX_PIXELS,
    PictureSource,
    is_animated,
    read_frames,
    read_image,
    read_samples,
)
from sketchsmith.images.writing import Palette, encode_animation, encode_image, write_animation, write_image

__all__ = [
    "FORMATS",
    "MAX_PIXELS",
    "Half",
    "Palette",
    "Picture",
    "PictureSource",
    "Samples",
    "as_picture",
    "encode_animation",
    "encode_image",
    "grid",
    "is_animated",
    "is_clutter",
    "list_images",
    "read_frames",
    "read_image",
    "read_samples",
    "resize",
    "take_half",
    "write_animation",
    "write_image",
]
