"""The limits of `serve`. It is light, so that `--help` is quick."""

from typing import Annotated, TypedDict

from sketchsmith.utils.keywords import Option, declared


class LimitOptions(TypedDict, total=False):
    max_upload_bytes: Annotated[int, Option("The largest file that is taken.", default=20_000_000)]
    max_upload_seconds: Annotated[int, Option("How long sending a file may take.", default=60)]
    max_pixels: Annotated[int, Option("The most pixels in a picture, or in its output.", default=25_000_000)]
    max_native_pixels: Annotated[
        int, Option("The same under native or scale, which take far more work.", default=4_000_000)
    ]
    max_side: Annotated[int, Option("The longest side of a picture, in pixels.", default=10_000)]
    max_jobs: Annotated[int, Option("How many pictures may be running or waiting.", default=32)]


DEFAULTS = {name: option.default for name, (_, option) in declared(LimitOptions).items()}
