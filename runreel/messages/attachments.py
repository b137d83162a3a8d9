"""Images and documents inside the content blocks of model messages."""

import re

from runreel.schema.values import Json, Record, as_dict, as_list, as_records, as_str, first_of, present

_DOCUMENTS = ("document", "file", "input_file")
_BASE64_URI = re.compile(r"data:([\w.+-]+/[\w.+-]+)(?:;[\w=.+-]+)*;base64,")


def attachments_in(content: Json) -> list[Record] | None:
    """Attachments for the image and document blocks of a message's content; None if it has none."""
    if not isinstance(content, list):
        return None
    return [attachment for block in as_records(content) for attachment in _attachments_of(block)] or None


def images(urls: Json) -> list[Record]:
    return [image_at(url) for url in map(image_url, as_list(urls)) if url]


def image_at(url: str) -> Record:
    return {"type": "image", "fileName": "image", "url": url}


def image_url(image: Json) -> str | None:
    """A URL as it is, and bare base64 as a data URI."""
    text = as_str(image)
    if not text or text.startswith(("data:", "http:", "https:")):
        return text or None
    return f"data:image/{'jpeg' if text.startswith('/9j/') else 'png'};base64,{text}"


def inline_data(attachment: Record) -> tuple[str, str] | None:
    """Its media type and its bytes in base64, if it holds them."""
    header = _BASE64_URI.match(url := as_str(attachment.get("url")))
    return (header[1], url[header.end() :]) if header else None


def web_address(attachment: Record) -> str:
    url = as_str(attachment.get("url"))
    return url if url.startswith(("http://", "https://")) else ""


def _attachments_of(block: Record) -> list[Record]:
    if "image_urls" in block:
        return images(block["image_urls"])
    source = as_dict(first_of(block, "source", "file", "image_url")) or block
    url = as_str(first_of(source, "image_url", "file_data", "file_url"))
    url = url or (as_str(source.get("url")) if source is not block else "")
    media_type = as_str(first_of(source, "media_type", "mimeType"))
    if media_type and source.get("type") != "text" and (data := as_str(source.get("data"))):
        url = f"data:{media_type};base64,{data}"
    # A file that the log only names is listed and never opened: a log may name any path.
    name = as_str(block.get("title")) or as_str(first_of(source, "filename", "path"))
    if not url and not (name and media_type):
        return []
    kind = "document" if block.get("type") in _DOCUMENTS else "image"
    return [present(type=kind, fileName=name or kind, url=url or None)]
