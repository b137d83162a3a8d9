"""Pictures, sound, video and downloads, from whatever a media field holds."""

import mimetypes
from dataclasses import dataclass

from django.conf import settings

from events_app.reading.replay import Replay
from events_app.rendering.markdown import web_url
from runreel.analysis.tool_details import ToolDetails
from runreel.schema.blobrefs import parse_ref
from runreel.schema.values import Json, as_list, as_number, as_str, first_of, one_line, strings_in

_TAGS = {"image": "img", "audio": "audio", "video": "video"}
_MOST_SHOWN = 24


@dataclass
class Media:
    name: str
    tag: str
    src: str = ""
    small_src: str = ""
    download: str = ""
    # Another host has it, so it is fetched only on a click.
    needs_click: bool = False
    # Where it was clicked, as the CSS that puts a mark there.
    pointer: str = ""


def media_of(replay: Replay, value: Json, kind: str = "", is_screenshot: bool = False) -> Media | None:
    """From a reference, a URL, or an object that describes a file. `kind` is `image`, `audio` or `video`, if known."""
    source = value if isinstance(value, str) else first_of(value, "url", "src", "image", "blob", "content")
    name = one_line(as_str(first_of(value, "fileName", "filename", "title", "path")), 120)
    if ref := parse_ref(source):
        tag = _TAGS.get(ref.content_type.partition("/")[0], "")
        name = name or f"{ref.digest[:8]}{mimetypes.guess_extension(ref.content_type) or ''}"
        return Media(name, tag, replay.blob_url(ref), replay.blob_url(ref, small=1), replay.blob_url(ref, name=name))
    if url := web_url(source):
        path = url.partition("?")[0].partition("#")[0]
        name = name or one_line(path.rpartition("/")[2] or path, 120)
        stated = (
            as_str(first_of(value, "contentType")) or mimetypes.guess_type(name)[0] or as_str(first_of(value, "type"))
        )
        may_load = is_screenshot and settings.RUNREEL_REMOTE_SCREENSHOTS
        return Media(name, _TAGS.get(kind or stated.partition("/")[0], ""), url, url, url, not may_load)
    return Media(name, "") if name else None


def attachments_of(replay: Replay, attachments: Json) -> list[Media]:
    return [media for item in as_list(attachments)[:_MOST_SHOWN] if (media := media_of(replay, item))]


def screenshot_of(replay: Replay, call: ToolDetails) -> Media | None:
    attached = (media for media in attachments_of(replay, call.event.get("attachments")) if media.tag == "img")
    shot = media_of(replay, call.find("screenshot"), "image", is_screenshot=True) or next(attached, None)
    x, y = (as_number(first_of(call.event.get("pointer"), axis)) for axis in "xy")
    if shot and x is not None and y is not None and 0 <= x <= 1 and 0 <= y <= 1:
        shot.pointer = f"left: {x:.2%}; top: {y:.2%}"
    return shot


def screenshots_of(replay: Replay, call: ToolDetails) -> list[Media]:
    """All that a call took, in order."""
    sources = [*as_list(call.event.get("screenshots"))[-_MOST_SHOWN:], call.event.get("screenshot")]
    return [shot for source in sources if (shot := media_of(replay, source, "image", is_screenshot=True))]


def blobs_in(replay: Replay, *values: Json) -> list[Media]:
    """Every stored file that these values refer to, however deep."""
    refs = dict.fromkeys(text for text in strings_in(list(values)) if parse_ref(text))
    return attachments_of(replay, list(refs))
