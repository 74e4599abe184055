"""Downloading one file into the cache: whole or not at all, within a size limit, and only if it changed."""

import json
import urllib.request
from http import HTTPStatus
from http.client import HTTPException, HTTPResponse
from pathlib import Path
from urllib.error import HTTPError
from urllib.parse import quote, urlsplit

from sketchsmith.errors import SketchsmithError
from sketchsmith.utils.files import remove_stale_partial_files, replacing, write_atomically

_PATIENCE_SECONDS = 30
_CONDITIONS = {"ETag": "If-None-Match", "Last-Modified": "If-Modified-Since"}


class NotFound(SketchsmithError):
    """The server has no such file."""


def without_secrets(url: str) -> str:
    """For messages. A signed address has its key in the query."""
    scheme, _, rest = url.partition("://")
    host, slash, path = rest.partition("?")[0].partition("/")
    return f"{scheme}://{host.rpartition('@')[2]}{slash}{path}"


def download(url: str, file: Path, max_bytes: int, token: str | None = None) -> Path:
    """If the server cannot be reached, an earlier copy is used. `token` never follows a redirect."""
    stamp, shown = file.with_name(f".{file.name}.json"), without_secrets(url)
    known = json.loads(stamp.read_bytes()) if file.is_file() and stamp.is_file() else {}
    try:
        if urlsplit(url).username:
            raise ValueError("an address with a user name is not supported")
        request = urllib.request.Request(quote(url, safe="%/:=&?~#+!$,;@()*[]"), headers=known)
        request.add_header("User-Agent", "sketchsmith")
        if token:
            request.add_unredirected_header("Authorization", f"Bearer {token}")
        with urllib.request.urlopen(request, timeout=_PATIENCE_SECONDS) as response:
            _save(response, file, max_bytes, shown)
    except HTTPError as error:
        error.close()
        if error.code == HTTPStatus.NOT_MODIFIED:
            return file
        if error.code == HTTPStatus.NOT_FOUND:
            file.unlink(missing_ok=True)
            raise NotFound(f"There is nothing at {shown}.") from error
        hint = " It may be private, or its name mistyped." if error.code in (401, 403) else ""
        raise SketchsmithError(f"Cannot download {shown}: status {error.code}.{hint}") from error
    except (OSError, HTTPException, ValueError) as error:
        if file.is_file():
            return file
        raise SketchsmithError(f"Cannot download {shown}: {getattr(error, 'reason', error)}.") from error
    validators = {asked: response.headers[given] for given, asked in _CONDITIONS.items()}
    write_atomically(stamp, json.dumps({name: value for name, value in validators.items() if value}))
    return file


def _save(response: HTTPResponse, file: Path, max_bytes: int, shown: str) -> None:
    too_large = SketchsmithError(f"{shown} is over the limit of {max_bytes:,} bytes.")
    if (response.length or 0) > max_bytes:
        raise too_large
    if response.headers.get_content_type() == "text/html":
        raise SketchsmithError(f"{shown} is a web page. Give the address of the file itself.")
    remove_stale_partial_files(file.parent)
    with replacing(file) as partial, partial.open("wb") as out:
        while chunk := _read_some(response, shown):
            if out.tell() + len(chunk) > max_bytes:
                raise too_large
            out.write(chunk)


def _read_some(response: HTTPResponse, shown: str) -> bytes:
    broken = SketchsmithError(f"The download of {shown} broke off. Try again.")
    try:
        chunk = response.read(2**20)
    except (OSError, HTTPException) as error:
        raise broken from error
    if not chunk and response.length:  # What the server promised and has not sent.
        raise broken
    return chunk
