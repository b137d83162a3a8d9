"""Pictures and files as event fields. They go into the log itself, so a log is the whole of a run."""

import base64
import io
import mimetypes
import os
from pathlib import Path

from runreel.errors import LimitExceeded
from runreel.schema.blobrefs import UNKNOWN_TYPE
from runreel.schema.values import Record

# In base64, this just fits the server's default limit for one event.
MOST_BYTES = 11 * 2**20
_SIGNATURES = {b"\x89PNG": "image/png", b"\xff\xd8\xff": "image/jpeg", b"GIF8": "image/gif", b"RIFF": "image/webp"}
_ADDRESSES = ("http://", "https://", "data:", "blob:")


def image_source(image: object) -> str:
    """A URL for bytes, a path, a Pillow image, or what is a URL already."""
    if isinstance(image, str) and image.startswith(_ADDRESSES):
        return image
    if isinstance(image, str | os.PathLike):
        data = _read(Path(image))
    elif isinstance(image, bytes | bytearray | memoryview):
        data = bytes(image)
    else:
        buffer = io.BytesIO()
        image.save(buffer, format="PNG")  # type: ignore[attr-defined]
        data = buffer.getvalue()
    return _data_uri(data, next((kind for start, kind in _SIGNATURES.items() if data.startswith(start)), UNKNOWN_TYPE))


def file_fields(path: str | os.PathLike[str], content: str | bytes | None, content_type: str | None) -> Record:
    name = Path(path).name
    content_type = content_type or mimetypes.guess_type(name)[0]
    fields = {"fileName": name, "path": os.fspath(path)}
    try:
        content = _read(Path(path)) if content is None else content
        # Text stays text, where secrets can be seen and masked.
        if (text := content if isinstance(content, str) else _text_in(content)) is not None:
            return fields | {"contentType": content_type or "text/plain", "content": text}
        content_type = content_type or UNKNOWN_TYPE
        return fields | {"contentType": content_type, "url": _data_uri(bytes(content), content_type)}  # type: ignore[arg-type]
    except (OSError, LimitExceeded) as error:
        return fields | {"content": f"Not recorded: {error}", "cut": True}


def _text_in(data: bytes) -> str | None:
    try:
        return None if b"\0" in data else data.decode()
    except UnicodeDecodeError:
        return None


def _read(path: Path) -> bytes:
    with path.open("rb") as file:
        return _within_limit(file.read(MOST_BYTES + 1))


def _within_limit(data: bytes) -> bytes:
    if len(data) > MOST_BYTES:
        raise LimitExceeded(f"The file is larger than the recorder's limit of {MOST_BYTES // 2**20} MiB.")
    return data


def _data_uri(data: bytes, content_type: str) -> str:
    return f"data:{content_type};base64,{base64.b64encode(_within_limit(data)).decode()}"
