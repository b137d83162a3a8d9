"""Which stored files a browser may be shown as what they claim to be."""

import re

from runreel.schema.blobrefs import UNKNOWN_TYPE

SHOWN_INLINE = re.compile(r"image/(png|jpe?g|gif|webp|avif|bmp)|(audio|video)/[a-z0-9.-]+")


def safe_content_type(stated: str) -> str:
    # An SVG keeps its type so that <img> can draw it, which runs no script. Opened directly, it downloads.
    return stated if SHOWN_INLINE.fullmatch(stated) or stated == "image/svg+xml" else UNKNOWN_TYPE
