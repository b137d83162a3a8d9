"""Images and documents inside the content blocks of model messages."""

from runreel.values import Json, Record, as_dict, as_records, as_str, first_of


def attachments_in(content: Json) -> list[Record] | None:
    """Attachments for the image and document blocks of Anthropic or OpenAI content; None if it has none."""
    attachments = []
    for block in as_records(content):
        source = as_dict(block.get("source"))
        image = block.get("image_url")
        url = as_str(first_of(image, "url") or image) or as_str(source.get("url"))
        if source.get("type") == "base64":
            url = f"data:{as_str(source.get('media_type'))};base64,{as_str(source.get('data'))}"
        if url:
            kind = "document" if block.get("type") == "document" else "image"
            attachments.append({"type": kind, "fileName": as_str(block.get("title")) or kind, "url": url})
    return attachments or None
