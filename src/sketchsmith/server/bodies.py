"""Request and response bodies: reading them within limits, and describing them for OpenAPI."""

import asyncio
from typing import Any, Literal

from fastapi import HTTPException, Request, Response

from sketchsmith.images import Raster, Samples, encode_image
from sketchsmith.server.options import DEFAULTS

PictureFormat = Literal["png", "jpeg", "webp"]
FileFormat = Literal[PictureFormat, "tiff", "npy"]


async def read_body(
    request: Request, max_bytes: int, max_seconds: float = DEFAULTS["max_upload_seconds"]
) -> bytes:
    """The body, refused as soon as it is known to be too long, whether or not it declares its length."""
    too_long = HTTPException(413, f"The upload is over the limit of {max_bytes:,} bytes.")
    if int(request.headers.get("content-length", 0)) > max_bytes:
        raise too_long
    if request.headers.get("content-type", "").startswith("multipart/"):
        raise HTTPException(415, "Send the file itself as the body, not a form: curl --data-binary @FILE.")
    body = bytearray()
    try:
        async with asyncio.timeout(max_seconds):
            async for chunk in request.stream():
                body += chunk
                if len(body) > max_bytes:
                    raise too_long
    except TimeoutError:
        raise HTTPException(408, f"The upload took over {max_seconds} seconds.") from None
    if not body:
        raise HTTPException(400, "The request is empty. Send the file as its body.")
    return bytes(body)


def picture_response(picture: Samples | Raster, kind: FileFormat = "png") -> Response:
    media_type = "application/x-npy" if kind == "npy" else f"image/{kind}"
    return Response(encode_image(picture, f".{kind}"), media_type=media_type)


def takes(description: str, media_type: str) -> dict[str, Any]:
    """The OpenAPI of a body that its route reads itself."""
    return {"requestBody": {"required": True, **_content(description, media_type)}}


def gives(description: str, *media_types: str) -> dict[str, Any]:
    """The arguments of a route whose answer is a file."""
    return {"response_class": Response, "responses": {200: _content(description, *media_types)}}


def _content(description: str, *media_types: str) -> dict[str, Any]:
    file = {"schema": {"type": "string", "format": "binary"}}
    return {"description": description, "content": dict.fromkeys(media_types, file)}
