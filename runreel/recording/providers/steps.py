"""The steps that a program does not record itself: the provider ran them, or only its traffic shows them."""

import time
from collections import deque
from collections.abc import Callable, Iterator
from typing import NamedTuple

from runreel.messages.message import Message, ToolCall, ToolResult
from runreel.recording.calls import Write
from runreel.recording.narration import Narration, Note
from runreel.recording.providers.reports import outcome_of
from runreel.recording.providers.requests import Newest
from runreel.schema.event_types import EventType
from runreel.schema.values import Record, present

_MOST_AWAITED = 1000
# A subagent of Gemini CLI ends with this call, so no request brings its result.
_HAND_IN = "complete_task"


class Asked(NamedTuple):
    call: ToolCall
    model_call_id: str
    write: Write
    agent: str
    # The narration's order when its model call began: a tool can run while the reply still streams.
    since: int
    # When it was asked for, if it was the only one.
    alone_since: float | None
    is_started: bool = False


# Ways in which a step that the program recorded can be that of a call, the surest first.
_MATCHES: tuple[Callable[[Asked, Note], bool], ...] = (
    lambda asked, step: step.call_id == asked.call.id,
    lambda asked, step: (step.agent, step.text) == (asked.agent, asked.call.name),
    lambda asked, step: step.agent == asked.agent,
)


class Steps:
    def __init__(self, narration: Narration) -> None:
        self._narration = narration
        self._awaited: dict[str, Asked] = {}
        # Tools' names, by the id of a call whose result the provider will give in a later reply.
        self._at_provider: dict[str, str] = {}
        # The `order` of the program's own steps that have been taken for a call.
        self._matched: deque[int] = deque(maxlen=2 * _MOST_AWAITED)

    def run_by_provider(self, part: ToolCall | ToolResult) -> Iterator[Record]:
        step = {"type": EventType.TOOL_USED, "providerRan": True, "timeEstimated": True}
        if isinstance(part, ToolCall):
            self._at_provider[part.id] = part.name
            yield step | {"tool": part.name, "actionId": part.id, "status": "start", "arguments": part.arguments}
        if result := part.result if isinstance(part, ToolCall) else part:
            call_id = part.id if isinstance(part, ToolCall) else part.call_id
            name = self._at_provider.pop(call_id, None) or part.source_type.removesuffix("_tool_result")
            outcome = present(result=result.content, attachments=result.attachments)
            yield (
                step
                | {"tool": name, "actionId": call_id, "status": "error" if result.is_error else "success"}
                | outcome
            )

    def expect(self, reply: Message, model_call_id: str, write: Write, agent: str, since: int) -> None:
        alone_since = time.perf_counter() if len(reply.calls) == 1 else None
        for call in reply.calls:
            self._awaited[call.id] = Asked(call, model_call_id, write, agent, since, alone_since)
        for call_id in list(self._awaited)[:-_MOST_AWAITED]:
            self._awaited.pop(call_id, None)

    def start(self, calls: list[ToolCall]) -> None:
        """Write their starts now, for live viewers, and since a run can die before any result is sent."""
        for asked in filter(None, (self._awaited.get(call.id) for call in calls)):
            asked.write("tool_call", **_step_of(asked, is_estimated=True), args=asked.call.arguments)
            self._awaited[asked.call.id] = asked._replace(is_started=True)

    def is_running(self, call_id: str) -> bool:
        return call_id in self._awaited and self._awaited[call_id].is_started

    def take_results(self, newest: Newest) -> None:
        """A call's result is in the next request."""
        calls = list(newest.calls)
        results = [part for message in newest.messages for part in message.parts if isinstance(part, ToolResult)]
        answered = [(asked, result) for result in results if (asked := self._take_asked(result, calls))]
        unrecorded = self._unrecorded([asked for asked, _ in answered])
        for asked, result in answered:
            self._end_hand_in(asked.call.id)
            if asked in unrecorded:
                took = None if asked.alone_since is None else time.perf_counter() - asked.alone_since
                _write_step(asked, result, took, is_estimated=True)

    def _end_hand_in(self, agent: str) -> None:
        for call_id, asked in list(self._awaited.items()):
            if (asked.agent, asked.call.name) == (agent, _HAND_IN):
                self._awaited.pop(call_id, None)
                _write_step(asked, ToolResult(call_id, None), None, is_estimated=True)

    def take_timed(self, result: ToolResult, seconds: float, since: int) -> None:
        """Of a call that an SDK has just run. One that ran while its reply streamed waits for the next request."""
        if (asked := self._awaited.pop(result.call_id, None)) and self._unrecorded([asked._replace(since=since)]):
            _write_step(asked, result, seconds, is_estimated=False)

    def _take_asked(self, result: ToolResult, calls: list[ToolCall]) -> Asked | None:
        if result.call_id in self._awaited:
            return self._awaited.pop(result.call_id, None)
        # Gemini's calls may have no id, or one that the agent made up. Their results come in their order.
        named = (call for call in calls if call.name == result.name and result.call_id in ("", call.id))
        if call := next(named, None):
            calls.remove(call)
            for call_id, asked in reversed(list(self._awaited.items())):
                if (asked.call.name, asked.call.arguments) == (call.name, call.arguments or {}):
                    return self._awaited.pop(call_id, None)
        return None

    def _unrecorded(self, calls: list[Asked]) -> list[Asked]:
        since = min((asked.since for asked in calls), default=0)
        recent = [step for step in list(self._narration.steps) if step.order > since]
        for matches in _MATCHES:
            for asked in list(calls):
                free = (
                    step for step in recent if step.order not in self._matched and step.call_id not in self._awaited
                )
                if found := next((step for step in free if step.order > asked.since and matches(asked, step)), None):
                    calls = [other for other in calls if other is not asked]
                    # Its start and its outcome.
                    self._matched += (
                        step.order for step in recent if step is found or step.call_id == found.call_id != ""
                    )
        return calls


def _step_of(asked: Asked, is_estimated: bool) -> Record:
    call = asked.call
    return present(tool=call.name, call_id=call.id, callId=asked.model_call_id, timeEstimated=is_estimated or None)


def _write_step(asked: Asked, result: ToolResult, seconds: float | None, is_estimated: bool) -> None:
    step = _step_of(asked, is_estimated)
    if not asked.is_started:
        asked.write("tool_call", **step, args=asked.call.arguments)
    took = None if seconds is None else round(seconds * 1000)
    asked.write("tool_result", **step, **present(ms=took), **outcome_of(asked.call, result))
