"""Small copies of images, made when first asked for and kept beside the original."""

import io

from django.core.files.base import ContentFile
from django.core.files.storage import default_storage

from events_app.storage import blobs

CONTENT_TYPE = "image/webp"
_BOX = (480, 480)
_MOST_PIXELS = 50_000_000


def preview_of(digest: str) -> bytes | None:
    """None if the blob is not an image that can be read."""
    path = blobs.preview_path_of(digest)
    with blobs.storage_errors():
        if default_storage.exists(path):
            with default_storage.open(path) as stream:
                return stream.read()
        if preview := _shrink(blobs.read(digest)):
            default_storage.save(path, ContentFile(preview))
        return preview


def _shrink(data: bytes) -> bytes | None:
    from PIL import Image, ImageOps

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
