"""Small copies of images, made when first asked for and kept beside the original."""

import io

from django.core.files.base import ContentFile
from django.core.files.storage import default_storage

from events_app.storage import blobs

CONTENT_TYPE = "image/webp"
_BOX = (480, 480)
_MOST_PIXELS = 50_000_000
_LARGEST_BYTES = 32 * 2**20


def preview_of(digest: str) -> bytes | None:
    """None if the blob is not an image that can be read."""
    path = blobs.preview_path_of(digest)
    with blobs.storage_errors():
        if default_storage.exists(path):
            with default_storage.open(path) as stream:
                return stream.read()
        if preview := _shrink(digest):
            default_storage.save(path, ContentFile(preview))
        return preview


def _shrink(digest: str) -> bytes | None:
    from PIL import Image, ImageOps

    with blobs.opened(digest) as stored:
        if len(data := stored.read(_LARGEST_BYTES + 1)) > _LARGEST_BYTES:
            return None
    output = io.BytesIO()
    try:
        with Image.open(io.BytesIO(data), formats=["PNG", "JPEG", "GIF", "WEBP", "BMP"]) as image:
            if image.width * image.height > _MOST_PIXELS:
                return None
            image.thumbnail(_BOX)
            ImageOps.exif_transpose(image).convert("RGBA").save(output, "WEBP", quality=75)
    except (OSError, ValueError, SyntaxError, Image.DecompressionBombError):
        return None
    return output.getvalue()
