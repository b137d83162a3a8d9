import re
import shlex
from collections import deque
from collections.abc import Iterator
from itertools import count, islice

from django.http import HttpResponse, HttpResponseBase
from django.shortcuts import render
from drf_spectacular.utils import extend_schema
from rest_framework import serializers
from rest_framework.request import Request

from events_app.api.reading import ReplayView
from events_app.api.streaming import streamed_if_long
from events_app.export.pieces import json_pieces
from events_app.reading.paging import fitting
from events_app.reading.replay import Replay
from events_app.reading.resuming import resume_session
from events_app.rendering.moments import moments
from events_app.rendering.rows import ROW_TEXT, heading
from runreel.analysis.resuming.request import CONTINUE, FORMATS, Resumer
from runreel.analysis.text import chat_text
from runreel.messages.forms import FORMS
from runreel.schema.event_types import EventType
from runreel.schema.tool_kinds import TOOL_KINDS
from runreel.schema.values import Record, as_dict, as_list, as_str, encode
from sessions_app.api.base import base_url

_UPSTREAM = re.compile(r"(?:\w+=)?https?://[!-~]{1,2000}", re.ASCII)


class MessagesQuery(serializers.Serializer):
    upto = serializers.IntegerField(min_value=0, required=False, help_text="The last seq to include.")
    format = serializers.ChoiceField(FORMATS, default=FORMATS[0])
    retry = serializers.BooleanField(default=False, help_text="Leave out the model's last reply and its calls.")
    offset = serializers.IntegerField(min_value=0, max_value=10**9, required=False, help_text="Messages to skip.")
    limit = serializers.IntegerField(min_value=1, max_value=10**9, required=False)

    def get_fields(self) -> dict[str, serializers.Field]:
        closing = serializers.CharField(required=False, help_text="A last user message; `true` for a standard one.")
        return super().get_fields() | {"continue": closing}


class MessagesReply(serializers.Serializer):
    messages = serializers.ListField(child=serializers.DictField())
    system = serializers.CharField(required=False, help_text="The system prompt, in Anthropic's and Gemini's forms.")
    model = serializers.CharField(required=False)
    tools = serializers.ListField(child=serializers.DictField(), required=False)
    parameters = serializers.DictField(required=False, help_text="The request's other fields.")
    warnings = serializers.ListField(child=serializers.CharField())
    total = serializers.IntegerField(required=False, help_text="With `offset` or `limit`: how many there are in all.")


class Messages(ReplayView):
    @extend_schema(parameters=[MessagesQuery], responses=MessagesReply)
    def get(self, request: Request, id: str) -> HttpResponseBase:
        """The messages from which a model can carry on."""
        replay, query = self.replay(), self.valid_query(MessagesQuery)
        resumer = resume_session(replay, query.get("upto"), query["format"], _closing(query), query["retry"])
        is_paged = query.keys() & {"offset", "limit"}
        return streamed_if_long(_page_as_json(resumer, query) if is_paged else _as_json(resumer), "application/json")


def _closing(query: Record) -> str | None:
    given = query.get("continue")
    return {"true": CONTINUE, "1": CONTINUE, "false": None, "0": None}.get(str(given).lower(), given)


def _as_json(resumer: Resumer) -> Iterator[bytes]:
    yield b'{"messages":'
    yield from json_pieces(resumer.messages())
    yield b"," + encode(resumer.rest)[1:]


def _page_as_json(resumer: Resumer, query: Record) -> Iterator[bytes]:
    """All are made, since the warnings are of all. Like other pages, it ends early at 8 MB."""
    numbers, start = count(), query.get("offset", 0)
    messages = (message for message, _ in zip(resumer.messages(), numbers, strict=False))
    page = fitting(islice(messages, start, start + query["limit"] if "limit" in query else None))
    deque(messages, maxlen=0)
    yield encode({"messages": page, "total": next(numbers), **resumer.rest})


def _place_of(replay: Replay, upto: int) -> Record:
    """The step or the message that the cut is at."""
    for moment in moments(replay, [replay.moved().get(upto, upto)], most_text=ROW_TEXT):
        if moment.events[-1]["type"] in (EventType.CHAT, EventType.CHAT_DELTA, EventType.EXPLANATION):
            return {"step": heading(moment) | {"summary": chat_text(moment.event)}, "is_message": True}
        steps = replay.steps() if moment.place.kind in TOOL_KINDS else ()
        number = next((number for number, step in enumerate(steps, 1) if step.row == moment.place.row), None)
        return {"step": heading(moment), "number": number}
    return {}


def _upstream_arguments(replay: Replay) -> list[str]:
    """Any sender can write metadata, so only what looks like an upstream gets into a command."""
    given = as_list(as_dict(replay.summary().get("metadata")).get("upstreams"))
    return [shlex.quote(value) for value in map(as_str, given) if _UPSTREAM.fullmatch(value)]


class ResumeDialog(ReplayView):
    schema = None

    def get(self, request: Request, id: str) -> HttpResponse:
        replay, query = self.replay(), self.valid_query(MessagesQuery)
        upto, retry, adds_message = query.get("upto", 0), query["retry"], bool(_closing(query))
        resumer = resume_session(replay, upto, FORMATS[0], CONTINUE if adds_message else None, retry)
        total = sum(1 for _ in resumer.messages())

        def url(route: str, **changes: int | str) -> str:
            return replay.url(route, **{"upto": upto, "retry": int(retry), "continue": int(adds_message)} | changes)

        context = {
            **_place_of(replay, upto),
            "upstreams": _upstream_arguments(replay),
            "replay": replay,
            "upto": upto,
            "retry": retry,
            "total": total,
            "warnings": resumer.warnings,
            "ends_with_model": resumer.ends_with_model,
            "adds_message": adds_message,
            "closing": CONTINUE,
            "run_argument": shlex.quote(base_url(request) + replay.session.get_absolute_url()),
            "downloads": [(form, url("messages", format=form.name)) for form in FORMS.values()],
            "after_url": replay.url("player/resume", upto=upto),
            "before_url": replay.url("player/resume", upto=upto, retry=1),
            "closing_url": url("player/resume", **{"continue": int(not adds_message)}),
        }
        return render(request, "replay/resume.html", context)
