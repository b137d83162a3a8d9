"""The panel beside the timeline: one builder and one template for each kind of work."""

from collections.abc import Callable
from itertools import islice

from events_app.reading.model_inputs import model_input, setting_of
from events_app.rendering.browser import browser_panel, other_screenshots
from events_app.rendering.canvas import lay_out
from events_app.rendering.labels import role_name
from events_app.rendering.markdown import web_url
from events_app.rendering.media import attachments_of, blobs_in, media_of
from events_app.rendering.moments import Moment, moments
from events_app.rendering.panel_content import FIRST_SIGHT_TEXT, Panel
from events_app.rendering.rows import actions_on, render_guarded
from events_app.rendering.subagents import children_of
from events_app.rendering.surroundings import Surroundings
from events_app.rendering.terminal_panel import repeats, terminal_panel
from events_app.rendering.usage import usage_figures
from runreel.analysis.calls import ERROR, MODEL, SUCCESS
from runreel.analysis.edit_places import is_whole_file, placed_edits
from runreel.analysis.gists import message_gist, own_fields
from runreel.analysis.model_inputs import PARAMETERS, TOOLS
from runreel.analysis.plans import tasks_in
from runreel.analysis.text import chat_text, traceback_of
from runreel.messages.content import text_of
from runreel.messages.definitions import read_definitions
from runreel.schema.event_types import EventType, RowKind, traits_of
from runreel.schema.tool_kinds import TOOL_KINDS, ToolKind
from runreel.schema.values import Json, Record, as_dict, as_list, as_records, as_str, as_text, first_of

# A longer message is shown as plain text, and at first sight only its beginning.
PANEL_TEXT = FIRST_SIGHT_TEXT * 10
_MEDIA_KINDS: dict[str, str] = {EventType.SPEECH_GENERATION_UPDATE: "audio", EventType.VIDEO_GENERATION_UPDATE: "video"}


def _script(panel: Panel) -> tuple[str, Record]:
    call = panel.call
    said = call.output.lstrip("\n") or call.error
    return "script", {
        "source": call.command
        and panel.listing(call.command, f"script.{as_str(panel.event.get('language')) or 'txt'}"),
        "result": panel.data(panel.ends(said) if call.error else said or panel.event.get("result")),
        "media": attachments_of(panel.replay, panel.event.get("attachments")),
        "failure": None,
    }


def _editor(panel: Panel) -> tuple[str, Record]:
    call, path = panel.call, panel.call.path
    edits = panel.some(placed_edits(call))
    patch = call.patch or "\n".join(edit.patch for edit in edits)
    views: Record = {"diff": panel.listing(patch, path, is_patch=True)} if patch else {}
    if any(edit.before.text for edit in edits):
        views["before"] = panel.side([edit.before for edit in edits], path, is_tab=bool(patch))
    if edits:
        views["after"] = panel.side([edit.after for edit in edits], path, is_tab=bool(patch))
    text = "" if views or call.error else call.output or as_str(call.detail.get("content"))
    touched: dict[str, list[int]] = {}
    for glance in panel.around.recent(panel.moment):
        if glance.edited:
            touched.setdefault(glance.edited, []).append(glance.seq)
    return "editor", {
        "path": path,
        "views": views,
        "text": text and panel.listing(text, "" if call.query else path, is_from_top=is_whole_file(call, text)),
        "is_unplaced": panel.moment.status == SUCCESS and any(not edit.before.first for edit in edits),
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
        {"role": role_name(message), "gist": message_gist(message), "body": panel.data(_words_if_plain(message))}
        for message in messages
        if message is not None
    ]
    output = panel.data(_words_if_plain(panel.event.get("output")))
    tools = setting_of(panel.replay, panel.event, TOOLS)
    return "model", {
        "tools": panel.data(tools or None),
        "tool_names": ", ".join(tool.name for tool in read_definitions(tools if isinstance(tools, list) else [tools])),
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
        return "plain", {"fields": panel.data(own_fields(event)), "media": blobs_in(panel.replay, event)}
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
    "terminal": terminal_panel,
}


def _template_and_values(panel: Panel) -> tuple[str, Record]:
    tool = TOOL_KINDS.get(panel.moment.place.kind)
    name = tool.traits.panel if tool else traits_of(panel.event["type"]).panel
    return _BUILDERS[name](panel) if name in _BUILDERS else (name, _plain(panel)[1])


def render_panel(around: Surroundings, moment: Moment, whole: bool = False, is_lazy: bool = False) -> str:
    replay = around.replay
    actions = actions_on(around, moment) | {"is_undone": moment.is_undone(replay)}

    def build() -> tuple[str, Record]:
        if moment.event.get("hidden"):
            return "hidden", {}
        # A long failure's end is wanted too, and is not in the event as it is stored.
        needs_end = moment.is_cut and moment.status == ERROR and moment.place.kind != MODEL and not whole
        [shown] = moments(replay, [moment.seq], whole=True) if needs_end else [moment]
        panel = Panel(around, shown, whole, is_lazy, is_cut=shown.is_cut and not whole)
        name, context = _template_and_values(panel)
        if "failure" not in context and (error := panel.call.error) and moment.status:
            context["failure"] = {"arguments": panel.data(panel.call.arguments), "error": panel.data(panel.ends(error))}
        if "streamed" not in context and moment.place.kind in TOOL_KINDS and (streamed := panel.streamed()):
            is_news = not repeats(panel.call.output, streamed)
            context["streamed"] = panel.data(panel.ends(streamed)) if is_news else None
        context["screenshots"] = other_screenshots(panel, context)
        context["traceback"] = panel.data(traceback_of(moment.event))
        return name, context | {**actions, "is_cut": panel.is_cut and not whole, "exit_code": panel.call.exit_code}

    return render_guarded("panels", moment, build)
