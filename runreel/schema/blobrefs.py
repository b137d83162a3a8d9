"""How an event refers to a stored file: `blob:image/png;sha256,HEX`, after the pattern of a data URI."""

import hashlib
import re
from typing import NamedTuple

from runreel.schema.values import Json

UNKNOWN_TYPE = "application/octet-stream"
_MEDIA_TYPE = r"[a-z0-9.+-]{1,40}/[a-z0-9.+-]{1,100}"
PATTERN = re.compile(rf"blob:({_MEDIA_TYPE});sha256,([0-9a-f]{{64}})")


class BlobRef(NamedTuple):
    content_type: str
    digest: str

    def __str__(self) -> str:
        return f"blob:{self.content_type};sha256,{self.digest}"


def parse_ref(value: Json) -> BlobRef | None:
    match = PATTERN.fullmatch(value) if isinstance(value, str) else None
    return BlobRef(*match.groups()) if match else None


def media_type(header: str) -> str:
    name = header.partition(";")[0].strip().lower()
    return name if re.fullmatch(_MEDIA_TYPE, name) else UNKNOWN_TYPE


def ref_to(data: bytes, content_type: str) -> BlobRef:
    return BlobRef(media_type(content_type), hashlib.sha256(data).hexdigest())
