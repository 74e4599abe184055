"""Reading and writing pictures: the only place that does."""

from sketchsmith.images.arrays import Half, Picture, Samples, as_picture, grid, resize, take_half
from sketchsmith.images.formats import FORMATS, is_clutter, list_files, list_images, only_images
from sketchsmith.images.raster import Raster
from sketchsmith.images.reading import (
    MAX_PIXELS,
    Contents,
    PictureSource,
    is_animated,
    read_contents,
    read_frames,
    read_image,
    read_pages,
    read_raster,
    read_samples,
)
from sketchsmith.images.tiff import write_tiff
from sketchsmith.images.writing import (
    Palette,
    encode_animation,
    encode_image,
    write_animation,
    write_image,
)

__all__ = [
    "FORMATS",
    "MAX_PIXELS",
    "Contents",
    "Half",
    "Palette",
    "Picture",
    "PictureSource",
    "Raster",
    "Samples",
    "as_picture",
    "encode_animation",
    "encode_image",
    "grid",
    "is_animated",
    "is_clutter",
    "list_files",
    "list_images",
    "only_images",
    "read_contents",
    "read_frames",
    "read_image",
    "read_pages",
    "read_raster",
    "read_samples",
    "resize",
    "take_half",
    "write_animation",
    "write_image",
    "write_tiff",
]
