"""The browser's panel, and the screenshots of any step."""

from django.utils.translation import gettext

from events_app.rendering.media import Media, screenshot_of, screenshots_of
from events_app.rendering.panel_content import Panel
from runreel.schema.values import Json, Record, as_count, as_list, as_text, first_of

_FILM_LENGTH = 12


def browser_panel(panel: Panel) -> tuple[str, Record]:
    recent = panel.around.recent(panel.moment)
    shots = [(glance.seq, glance.screenshot) for glance in recent if glance.screenshot]
    return "browser", {
        "url": next((glance.url for glance in reversed(recent) if glance.url), ""),
        "action": panel.call.browser_action,
        "screenshot": screenshot_of(panel.replay, panel.call),
        "film": [(seq, shot) for seq, shot in shots[-_FILM_LENGTH:] if not shot.needs_click],
        "console": [_console_line(item) for item in panel.some(as_list(panel.call.find("consoleMessages")))],
        "requests": [_request_line(item) for item in panel.some(as_list(panel.call.find("failedRequests")))],
        "arguments": panel.arguments(),
        "result": panel.result(),
    }


def other_screenshots(panel: Panel, shown: Record) -> list[Media]:
    """Those that a panel with these values does not show already."""
    sources = {media.src for media in (shown.get("screenshot"), *(shown.get("media") or ())) if media}
    return [shot for shot in screenshots_of(panel.replay, panel.call) if shot.src not in sources]


def _console_line(item: Json) -> Record:
    text = _left_out(item) or as_text(first_of(item, "text", "message") or item)
    return {"level": as_text(first_of(item, "type", "level")), "text": text}


def _request_line(item: Json) -> Record:
    request = " ".join(filter(None, (as_text(first_of(item, name)) for name in ("method", "url"))))
    return {"outcome": as_text(first_of(item, "status", "error")), "text": _left_out(item) or request or as_text(item)}


def _left_out(item: Json) -> str:
    count = as_count(first_of(item, "leftOut"))
    return gettext("More, not recorded: %(count)d") % {"count": count} if count else ""
