"""The timeline's rows."""

import logging
from collections.abc import Callable

from django.urls import reverse
from django.utils.translation import gettext_lazy as _

from events_app.reading.steps import why_failed
from events_app.rendering.fragments import render_fragment
from events_app.rendering.labels import STATUS_NAMES, state_name, tool_name, type_name
from events_app.rendering.media import attachments_of, media_of
from events_app.rendering.moments import Moment
from events_app.rendering.surroundings import Surroundings
from runreel.analysis.gists import record_gist
from runreel.analysis.mcp_names import mcp_name
from runreel.analysis.outcomes import run_status_of
from runreel.analysis.plans import tasks_in
from runreel.analysis.text import chat_text, reply_text, score_text, traceback_of
from runreel.errors import Unavailable
from runreel.schema.event_types import EventType, RowKind
from runreel.schema.tool_kinds import TOOL_KINDS
from runreel.schema.values import Record, as_text, first_of, one_line

logger = logging.getLogger(__name__)

# No row shows more of a message than this, of its words or of its thinking.
ROW_TEXT = 6000
_WORDS_TEMPLATES: dict[str, str] = {
    RowKind.USER: "message",
    RowKind.ASSISTANT: "message",
    RowKind.SYSTEM: "aside",
    RowKind.THINKING: "aside",
    RowKind.MODEL: "model",
}
_PHASE_NAMES = {"argumentsFinished": _("About to run"), "streaming": _("Streaming")}


def heading(moment: Moment) -> Record:
    """The name and one-line summary that a row, its panel and its entry in the step list share."""
    event = moment.event
    if moment.place.kind in TOOL_KINDS:
        name, summary = (
            tool_name(moment.call),
            as_text(event.get("shellId")) if moment.is_shell else moment.call.summary,
        )
    else:
        name, summary = type_name(event["type"]), _summary(moment)
    status = moment.status
    phase = _PHASE_NAMES.get(as_text(moment.events[-1].get("status"))) if status == "running" else None
    return {"name": name, "summary": one_line(summary, 160), "status_name": phase or STATUS_NAMES.get(status, "")}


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
    state = first_of(event, "queueStatus", "status") if event["type"] != EventType.LLM_CALL else None
    named = as_text(event.get("model")) if moment.place.kind == RowKind.MODEL else record_gist(event)
    return " · ".join(filter(None, (one_line(named, 130), state and state_name(as_text(state)))))


def actions_on(around: Surroundings, moment: Moment) -> Record:
    """What can be done with a moment, and what was said about it."""
    replay = around.replay
    return {
        "comments": around.comments_on(moment.place.row),
        "comment_url": replay.audience.is_member and reverse("comments", args=[replay.session.pk, moment.seq]),
        "resume_url": replay.route and replay.url("player/resume", upto=moment.seq),
    }


def _row(around: Surroundings, moment: Moment) -> tuple[str, Record]:
    replay, event, kind = around.replay, moment.event, moment.place.kind
    if kind in _WORDS_TEMPLATES:
        text = reply_text(event) if kind == RowKind.MODEL else chat_text(event)
        context = {
            "text": text[:ROW_TEXT],
            "is_cut": len(text) > ROW_TEXT or (moment.is_cut and kind != RowKind.MODEL),
            "attachments": attachments_of(replay, event.get("attachments")),
        }
        # A message has no panel to offer these.
        return _WORDS_TEMPLATES[kind], context | actions_on(around, moment)
    if kind in TOOL_KINDS:
        return "step", {"error": why_failed(replay, moment.place.row, moment.call)}
    if kind == RowKind.STATUS:
        state = run_status_of(event) or as_text(event.get("agentStatus"))
        detail = first_of(event, "errorMsg", "description", "brief")
        name, traceback = state_name(state), traceback_of(event)
        context = {"traceback": traceback[-ROW_TEXT:], "is_cut": len(traceback) > ROW_TEXT or moment.is_cut}
        return "status", {"state": state, "state_name": name, "detail": detail, **context}
    if kind in (RowKind.LIVE, RowKind.WARNING, RowKind.BRANCH):
        return kind, {}
    return "note", {"thumbnail": media_of(replay, event) if kind in (RowKind.ARTIFACT, RowKind.FILE) else None}


def render_guarded(folder: str, moment: Moment, build: Callable[[], tuple[str, Record]]) -> str:
    """Render a row or panel, so that an event which defeats its template spoils only its own card."""
    try:
        name, context = build()
        shared = {"moment": moment, "event": moment.event, "kind": moment.place.kind, **heading(moment)}
        shared["is_mcp"] = moment.place.kind in TOOL_KINDS and mcp_name(moment.call)
        return render_fragment(f"{folder}/{name}", shared | context)
    except Unavailable:
        raise
    except Exception:
        logger.exception("Event %s could not be rendered.", moment.seq)
        return render_fragment("parts/unreadable", {"moment": moment})


def render_row(around: Surroundings, moment: Moment) -> str:
    html = render_guarded("rows", moment, lambda: _row(around, moment))
    is_undone = moment.is_undone(around.replay)
    if moment.place.kind != RowKind.LIVE and (is_undone or moment.events[-1].get("copied") is True):
        return render_fragment("parts/standing", {"event": moment.events[-1], "is_undone": is_undone}) + html
    return html
