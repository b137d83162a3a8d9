"""The panel beside the timeline: one builder and one template for each kind of work."""

from collections.abc import Callable
from itertools import islice

from django.urls import reverse

from events_app.reading.model_inputs import model_input, setting_of
from events_app.rendering.browser import browser_panel, other_screenshots
from events_app.rendering.canvas import lay_out
from events_app.rendering.markdown import web_url
from events_app.rendering.media import attachments_of, blobs_in, media_of
from events_app.rendering.moments import Moment
from events_app.rendering.panel_content import FIRST_SIGHT_TEXT, Panel
from events_app.rendering.rows import own_fields, render_guarded
from events_app.rendering.subagents import children_of
from events_app.rendering.surroundings import Surroundings
from events_app.rendering.usage import usage_figures
from runreel.analysis.calls import MODEL
from runreel.analysis.diffs import patch_between
from runreel.analysis.model_inputs import PARAMETERS, TOOLS
from runreel.analysis.plans import tasks_in
from runreel.analysis.text import chat_text, traceback_of
from runreel.messages.content import text_of
from runreel.messages.definitions import read_definitions
from runreel.schema.ansi import without_escape_codes
from runreel.schema.event_types import EventType, RowKind, traits_of
from runreel.schema.tool_kinds import TOOL_KINDS, ToolKind
from runreel.schema.values import Json, Record, as_dict, as_list, as_records, as_str, as_text, first_of

# A longer message is shown as plain text, and at first sight only its beginning.
PANEL_TEXT = FIRST_SIGHT_TEXT * 10
_MOST_TERMINAL_TEXT = 64_000
_MEDIA_KINDS: dict[str, str] = {EventType.SPEECH_GENERATION_UPDATE: "audio", EventType.VIDEO_GENERATION_UPDATE: "video"}


def _terminal(panel: Panel) -> tuple[str, Record]:
    call, result = panel.call, panel.event.get("result")
    output = panel.cut(call.output or ("" if isinstance(result, str) else as_text(result, 2)), _MOST_TERMINAL_TEXT)
    return "terminal", {
        "command": panel.cut(call.command or as_text(call.arguments or None)),
        "output": output,
        "plain_output": without_escape_codes(output[-FIRST_SIGHT_TEXT:]),
        "failure": None,
        "stated_error": "" if call.error in output else panel.cut(without_escape_codes(call.error)),
    }


def _script(panel: Panel) -> tuple[str, Record]:
    call = panel.call
    return "script", {
        "source": call.command
        and panel.listing(call.command, f"script.{as_str(panel.event.get('language')) or 'txt'}"),
        "result": panel.data(call.output.lstrip("\n") or call.error or panel.event.get("result")),
        "media": attachments_of(panel.replay, panel.event.get("attachments")),
        "failure": None,
    }


def _editor(panel: Panel) -> tuple[str, Record]:
    call, path = panel.call, panel.call.path
    edits = panel.some(call.edits)
    patch = call.patch or "\n".join(patch_between(edit.before, edit.after) for edit in edits)
    views: Record = {"diff": panel.listing(patch, path, is_patch=True)} if patch else {}
    side = panel.tab if patch else panel.listing
    if any(edit.before for edit in edits):
        views["before"] = side("\n⋯\n".join(edit.before for edit in edits), path)
    if edits:
        views["after"] = side("\n⋯\n".join(edit.after for edit in edits), path)
    text = "" if views or call.error else call.output or as_str(call.detail.get("content"))
    touched: dict[str, list[int]] = {}
    for glance in panel.around.recent(panel.moment):
        if glance.edited:
            touched.setdefault(glance.edited, []).append(glance.seq)
    return "editor", {
        "path": path,
        "views": views,
        "text": text and panel.listing(text, "" if call.query else path),
        "result": None if text or views else panel.result(),
        "arguments": None if views else panel.arguments(),
        "touched": list(touched.items()),
        "media": attachments_of(panel.replay, panel.event.get("attachments")),
    }


def _search(panel: Panel) -> tuple[str, Record]:
    is_images = panel.moment.place.kind == ToolKind.SEARCH_IMAGE
    hits = [
        {
            "title": first_of(hit, "title"),
            "url": web_url(first_of(hit, "url", "link")),
            "snippet": first_of(hit, "snippet", "description", "content"),
            "image": is_images and media_of(panel.replay, first_of(hit, "thumbnail", "image", "src", "url"), "image"),
        }
        for hit in panel.some(panel.call.search_results)
    ]
    return "search", {"query": panel.call.query, "hits": hits, "is_images": is_images, "result": panel.result()}


def _file(panel: Panel) -> tuple[str, Record]:
    event = panel.event
    kind = _MEDIA_KINDS.get(event["type"], "")
    media = media_of(panel.replay, event, kind)
    text = "" if media and media.src and not event.get("url") else as_text(event.get("content"), indent=2)
    path = as_text(first_of(event, "path", "fileName"))
    return "file", {
        "path": path,
        "media": [media] if media and media.src else [],
        "text": text and panel.listing(text, path, is_patch=path.endswith((".diff", ".patch"))),
    }


def _subagent(panel: Panel) -> tuple[str, Record]:
    call = panel.call
    return "subagent", {
        "task": panel.cut(as_text(call.find("prompt", "task", "message", "description") or call.arguments, indent=2)),
        "children": panel.some(children_of(panel.around, panel.moment)),
        "answer": "" if call.error else panel.cut(call.output),
        "result": None if call.output else panel.result(),
    }


def _plan(panel: Panel) -> tuple[str, Record]:
    tasks = first_of(panel.event, "tasks") or panel.call.find("todos", "plan", "tasks", "task_list")
    if not as_records(tasks):
        latest = panel.replay.each(islice(panel.around.latest(RowKind.TASKS, panel.moment.position), 1))
        tasks = next((event.get("tasks") for event, _ in latest), None)
    shown = panel.some(tasks_in(tasks))
    return ("plan", {"tasks": shown}) if shown else _plain(panel)


def _approval(panel: Panel) -> tuple[str, Record]:
    call = panel.call
    asked = call.find("question", "plan", "prompt", "description", "content") or call.arguments
    questions = [
        {
            "text": panel.cut(as_text(question.get("question"), indent=2)),
            "options": [first_of(option, "label") or option for option in panel.some(as_list(question.get("options")))],
        }
        for question in panel.some(as_records(call.find("questions")) or [{"question": asked}])
    ]
    answer = "" if call.error else as_text(first_of(panel.event, "feedback", "result"), indent=2)
    return "approval", {"questions": questions, "answer": panel.cut(answer)}


def _canvas(panel: Panel) -> tuple[str, Record]:
    return "canvas", lay_out(panel.replay, panel.around.canvas.at(panel.moment.position))


def _model(panel: Panel) -> tuple[str, Record]:
    earlier = panel.around.latest(MODEL, panel.moment.position)
    messages, is_cut = model_input(panel.replay, panel.event, earlier, panel.whole, panel.most_items)
    panel.is_cut |= is_cut
    shown = [
        {"role": first_of(message, "role"), "body": panel.data(_words_if_plain(message))}
        for message in messages
        if message is not None
    ]
    output = panel.data(_words_if_plain(panel.event.get("output")))
    tools = setting_of(panel.replay, panel.event, TOOLS)
    return "model", {
        "tools": panel.data(tools or None),
        "tool_names": ", ".join(tool.name for tool in read_definitions(tools)),
        "parameters": panel.data(setting_of(panel.replay, panel.event, PARAMETERS)),
        **usage_figures(panel.event, panel.moment.started),
        "messages": shown,
        "output": output,
        "missing": len(messages) - len(shown),
    }


def _words_if_plain(message: Json) -> Json:
    return message["content"] if set(as_dict(message)) == {"role", "content"} else message


def _message(panel: Panel) -> tuple[str, Record]:
    text = chat_text(panel.event) or text_of(panel.event.get("output"))
    is_long = len(text) > PANEL_TEXT
    return "message", {"text": "" if is_long else text, "result": panel.data(text) if is_long else None}


def _plain(panel: Panel) -> tuple[str, Record]:
    event = panel.event
    if panel.moment.place.kind not in TOOL_KINDS:
        return "plain", {"fields": panel.data(own_fields(panel.moment)), "media": blobs_in(panel.replay, event)}
    media = attachments_of(panel.replay, event.get("attachments")) or blobs_in(
        panel.replay, *(event.get(name) for name in ("arguments", "result", "detail", "url", "screenshot", "content"))
    )
    if not media and panel.moment.place.kind in (ToolKind.MEDIA_VIEWER, ToolKind.SLIDES):
        media = attachments_of(panel.replay, panel.call.find("slides", "images", "files") or [panel.call.url])
    return "plain", {"arguments": panel.arguments(), "result": panel.result(), "media": media}


# By the panel's name in the tables of tool kinds and event types. One with no builder gets the plain one's values.
_BUILDERS: dict[str, Callable[[Panel], tuple[str, Record]]] = {
    "approval": _approval,
    "browser": browser_panel,
    "canvas": _canvas,
    "editor": _editor,
    "file": _file,
    "message": _message,
    "model": _model,
    "plan": _plan,
    "script": _script,
    "search": _search,
    "subagent": _subagent,
    "terminal": _terminal,
}


def _template_and_values(panel: Panel) -> tuple[str, Record]:
    tool = TOOL_KINDS.get(panel.moment.place.kind)
    name = tool.traits.panel if tool else traits_of(panel.event["type"]).panel
    return _BUILDERS[name](panel) if name in _BUILDERS else (name, _plain(panel)[1])


def render_panel(around: Surroundings, moment: Moment, whole: bool = False, is_lazy: bool = False) -> str:
    replay = around.replay
    actions = {
        "is_undone": moment.is_undone(replay),
        "comments": around.comments_on(moment.place.row),
        "comment_url": replay.audience.is_member and reverse("comments", args=[replay.session.pk, moment.seq]),
        "resume_url": replay.route and replay.url("player/resume", upto=moment.seq),
    }

    def build() -> tuple[str, Record]:
        if moment.event.get("hidden"):
            return "hidden", {}
        panel = Panel(around, moment, whole, is_lazy, is_cut=moment.is_cut and not whole)
        name, context = _template_and_values(panel)
        if "failure" not in context and (error := panel.call.error) and moment.status:
            context["failure"] = {"arguments": panel.data(panel.call.arguments), "error": panel.data(error)}
        context["screenshots"] = other_screenshots(panel, context)
        context["traceback"] = panel.data(traceback_of(moment.event))
        return name, context | {**actions, "is_cut": panel.is_cut and not whole, "exit_code": panel.call.exit_code}

    return render_guarded("panels", moment, build)
