"""Embeddings, token counts and model lists: calls that are no part of a conversation, kept to be served again."""

from collections.abc import Iterable
from typing import NamedTuple

from runreel.analysis.model_inputs import SETTINGS, same_as, whole_input
from runreel.messages.replies import Request
from runreel.proxy.responding import Call
from runreel.proxy.routes import Kind
from runreel.recording.base_recorder import BaseRecorder
from runreel.recording.calls import new_id
from runreel.recording.history import History
from runreel.recording.providers.requests import without_credentials
from runreel.schema.event_types import EventType
from runreel.schema.values import Json, Record, as_dict, as_list, as_text, present

_REPLY = "reply"


class Lookup(NamedTuple):
    event: Record
    api: str
    kind: str
    path: str
    request: Request
    reply: Json


class Lookups:
    def __init__(self, recorder: BaseRecorder) -> None:
        self._recorder = recorder
        # Apart from that of the model calls, whose readers would not look here.
        self._history = History()

    def record(self, call: Call, reply: Json, error: object, fields: Record) -> None:
        request, call_id = call.request, new_id("lookup")
        sent = self._history.input_of(call_id, request.messages)
        given = present(
            tools=without_credentials(request.tools) or None,
            parameters=without_credentials(request.parameters) or None,
            reply=None if error else reply,
        )
        settings = self._history.settings_of(call_id, given)
        about = present(api=call.route.api, kind=call.route.kind.value, path=call.path, model=request.model or None)
        about |= present(errorMsg=error) | (sent.fields if request.messages else {}) | settings.fields | fields
        if self._recorder.record(EventType.API_CALL, callId=call_id, **about):
            self._history.remember(sent)
            self._history.remember_settings(settings)


def recorded_lookups(events: Iterable[Record]) -> list[Lookup]:
    """Those that succeeded, each with its whole request."""
    found: list[Lookup] = []
    earlier: dict[str, Record] = {}
    for event in (event for event in events if event.get("type") == EventType.API_CALL):
        messages, _ = whole_input(event, reversed(earlier.values()), lambda each: as_list(each.get("messages")))  # type: ignore[arg-type]
        tools, parameters, reply = (
            earlier.get(as_text(event.get(same_as(name))), event).get(name) for name in (*SETTINGS, _REPLY)
        )
        earlier[as_text(event.get("callId"))] = event
        if reply is not None and event.get("kind") in tuple(Kind):
            request = Request(as_text(event.get("model")), messages, as_list(tools), as_dict(parameters))
            found.append(
                Lookup(event, as_text(event.get("api")), event["kind"], as_text(event.get("path")), request, reply)
            )
    return found
