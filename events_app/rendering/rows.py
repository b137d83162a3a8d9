"""The timeline's rows."""

import logging
import re
from collections.abc import Callable

from django.utils.translation import gettext
from django.utils.translation import gettext_lazy as _

from events_app.reading.replay import Replay
from events_app.rendering.fragments import render_fragment
from events_app.rendering.media import attachments_of, media_of
from events_app.rendering.moments import Moment
from runreel.analysis.outcomes import run_status_of
from runreel.analysis.plans import tasks_in
from runreel.analysis.text import chat_text, reply_text, score_text, traceback_of
from runreel.errors import Unavailable
from runreel.schema.ansi import on_screen
from runreel.schema.event_types import EventType, RowKind, traits_of
from runreel.schema.tool_kinds import TOOL_KINDS, ToolKind
from runreel.schema.values import Record, as_text, first_of, one_line, strings_in

logger = logging.getLogger(__name__)

# No row shows more of a message than this, of its words or of its thinking.
ROW_TEXT = 6000
_ENVELOPE = {"id", "sessionId", "seq", "type", "timestamp", "sender", "clientSeq", "folded", "hidden", "cut"}
_ENVELOPE |= {"agentId", "parentActionId", "sourceTimestamp", "timeEstimated", "longValues", "spanId", "traceId"}
_ENVELOPE |= {"copied"}
_WORDS_TEMPLATES: dict[str, str] = {
    RowKind.USER: "message",
    RowKind.ASSISTANT: "message",
    RowKind.SYSTEM: "aside",
    RowKind.THINKING: "aside",
    RowKind.MODEL: "model",
}
_STATUS_NAMES = {
    "running": _("Running"),
    "success": _("Succeeded"),
    "error": _("Failed"),
    "fallback": _("Fell back"),
    "stopped": _("Finished"),
    "waiting": _("Waiting"),
}
_PHASE_NAMES = {"argumentsFinished": _("About to run"), "streaming": _("Streaming")}


def own_fields(moment: Moment) -> Record:
    return {name: value for name, value in sorted(moment.event.items()) if name not in _ENVELOPE}


def heading(moment: Moment) -> Record:
    """The name and one-line summary that a row, its panel and its entry in the step list share."""
    event = moment.event
    if moment.place.kind in TOOL_KINDS:
        name, summary = moment.call.name, as_text(event.get("shellId")) if moment.is_shell else moment.call.summary
    else:
        label = traits_of(event["type"]).label
        words = re.sub(r"(?<=[a-z])(?=[A-Z])|[_-]", " ", event["type"]).capitalize()
        name, summary = gettext(label) if label else words, _summary(moment)
    status = moment.status
    phase = _PHASE_NAMES.get(as_text(moment.events[-1].get("status"))) if status == "running" else None
    return {"name": name, "summary": one_line(summary, 160), "status_name": phase or _STATUS_NAMES.get(status, "")}


def _summary(moment: Moment) -> str:
    event = moment.event
    if moment.place.kind == RowKind.TASKS:
        tasks = tasks_in(event.get("tasks"))
        doing = next((as_text(task["title"]) for task in tasks if task["status"] == "doing"), "")
        return f"{sum(task['status'] == 'done' for task in tasks)}/{len(tasks)} {doing}"
    if event["type"] == EventType.SCORE:
        return score_text(event)
    if moment.place.kind == RowKind.CANVAS:
        shapes = event.get("shapes")
        return _("Shapes: %(count)d") % {"count": len(shapes)} if isinstance(shapes, dict | list) else ""
    named = first_of(event, "model", "fileName", "path", "title", "brief", "description", "name", "text", "content")
    state = first_of(event, "queueStatus", "status") if event["type"] != EventType.LLM_CALL else None
    parts = [as_text(part) for part in (named, state) if part]
    return " · ".join(parts or [text[:160] for text in strings_in(own_fields(moment))[:3]])


def _row(replay: Replay, moment: Moment, in_player: bool) -> tuple[str, Record]:
    event, kind = moment.event, moment.place.kind
    if kind in _WORDS_TEMPLATES:
        text = reply_text(event) if kind == RowKind.MODEL else chat_text(event)
        context = {
            "text": text[:ROW_TEXT],
            "is_cut": len(text) > ROW_TEXT or (moment.is_cut and kind != RowKind.MODEL),
            "attachments": attachments_of(replay, event.get("attachments")),
            # A message has no panel to offer this.
            "resume_url": in_player and replay.url("player/resume", upto=moment.seq),
        }
        return _WORDS_TEMPLATES[kind], context
    if kind in TOOL_KINDS:
        return "step", {"error": _last_line(moment.call.error) if kind == ToolKind.TERMINAL else moment.call.error}
    if kind == RowKind.STATUS:
        state = run_status_of(event) or as_text(event.get("agentStatus"))
        detail = first_of(event, "errorMsg", "description", "brief")
        name, traceback = str(_STATUS_NAMES.get(state, state)), traceback_of(event)
        context = {"traceback": traceback[-ROW_TEXT:], "is_cut": len(traceback) > ROW_TEXT or moment.is_cut}
        return "status", {"state": state, "state_name": name, "detail": detail, **context}
    if kind in (RowKind.LIVE, RowKind.WARNING, RowKind.BRANCH):
        return kind, {}
    return "note", {"thumbnail": media_of(replay, event) if kind in (RowKind.ARTIFACT, RowKind.FILE) else None}


def _last_line(text: str) -> str:
    return on_screen(text[-2000:]).strip().rpartition("\n")[2]


def render_guarded(folder: str, moment: Moment, build: Callable[[], tuple[str, Record]]) -> str:
    """Render a row or panel, so that an event which defeats its template spoils only its own card."""
    try:
        name, context = build()
        shared = {"moment": moment, "event": moment.event, "kind": moment.place.kind, **heading(moment)}
        return render_fragment(f"{folder}/{name}", shared | context)
    except Unavailable:
        raise
    except Exception:
        logger.exception("Event %s could not be rendered.", moment.seq)
        return render_fragment("parts/unreadable", {"moment": moment})


def render_row(replay: Replay, moment: Moment, in_player: bool = False) -> str:
    """`in_player` says that a server and the player's script are there to answer its buttons."""
    html = render_guarded("rows", moment, lambda: _row(replay, moment, in_player))
    is_undone = moment.is_undone(replay)
    if moment.place.kind != RowKind.LIVE and (is_undone or moment.events[-1].get("copied") is True):
        return render_fragment("parts/standing", {"event": moment.events[-1], "is_undone": is_undone}) + html
    return html
