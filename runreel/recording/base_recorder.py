"""What an agent can record. Each method is a short way to write one or two of the log's records."""

import functools
import os
from abc import ABC, abstractmethod
from collections import deque
from collections.abc import Callable, Iterable, Iterator, Mapping
from contextlib import contextmanager, suppress
from contextvars import ContextVar
from typing import Any, TypeVar, cast, overload

from runreel.messages.message import USER
from runreel.recording import media
from runreel.recording.calls import ModelRun, StreamedMessage, ToolRun, Write, entered_calls, new_id
from runreel.recording.decorating import recorded
from runreel.recording.faults import never_raises, warn_once
from runreel.recording.history import History
from runreel.recording.jsonable import describe_error, jsonable, traceback_of
from runreel.recording.narration import Narration
from runreel.schema import scores
from runreel.schema.event_types import EventType
from runreel.schema.provenance import LONGEST_VALUE
from runreel.schema.runlog import SESSION_INFO
from runreel.schema.tool_kinds import ToolKind
from runreel.schema.values import Record, present

F = TypeVar("F", bound=Callable[..., Any])

_OPEN_CALLS_REMEMBERED = 1000
# The subagents that the running code is inside, innermost last, each with its recorder.
_subagents: ContextVar[tuple[tuple["BaseRecorder", Record], ...]] = ContextVar("runreel_subagents", default=())


class BaseRecorder(ABC):
    def __init__(self) -> None:
        self._started: deque[tuple[Record, ToolRun]] = deque(maxlen=_OPEN_CALLS_REMEMBERED)
        self._history = History()
        self.narration = Narration()

    @abstractmethod
    def _write(self, event_type: str, /, **fields: object) -> Record | None:
        """Must not raise."""

    def record(self, event_type: str, /, **data: object) -> Record | None:
        """Any event or run-log record. Returns it as written, or None if it could not be."""
        return self.writer()(event_type, **data)

    @never_raises
    def describe(
        self,
        *,
        title: str | None = None,
        tags: Iterable[str] | None = None,
        metadata: Mapping[str, object] | None = None,
        continues: tuple[str, int] | None = None,
        user_id: object = None,
        version: object = None,
        environment: object = None,
    ) -> None:
        """Describe the session. `continues` names the session and the seq that this run carries on from."""
        fields = present(
            title=title,
            tags=None if tags is None else [tags] if isinstance(tags, str) else list(tags),
            metadata=metadata,
            continues=continues and {"sessionId": str(continues[0]), "seq": continues[1]},
            userId=_provenance(user_id),
            version=_provenance(version),
            environment=_provenance(environment),
        )
        if fields:
            self._write(SESSION_INFO, **fields, folded=True)

    @never_raises
    def score(self, name: str, value: bool | float | str, comment: str | None = None) -> None:
        """Judge the run with a number, a boolean or a label. It may be long over, and stays as it ended."""
        name, value = scores.checked(name, jsonable(value))
        # An id of its own, since a judge on another machine numbers its records from 1 too.
        self._write(EventType.SCORE, id=new_id("score"), name=name, value=value, **present(comment=comment))

    def start(self, task: object) -> None:
        self.record("run_started", task=task)

    def finish(self, status: str = "ok") -> None:
        self.record("run_finished", status=status)

    def fail(self, error: object) -> None:
        self.record("run_error", err=describe_error(error), **present(traceback=traceback_of(error)))

    def status(self, agent_status: str) -> None:
        """One of `running`, `waiting`, `stopped` and `error`."""
        self.record(EventType.STATUS_UPDATE, agentStatus=agent_status)

    def live_status(self, text: str) -> None:
        self.record(EventType.LIVE_STATUS, text=text)

    def thinking(self, content: object) -> None:
        self.record(EventType.EXPLANATION, content=content)

    def message(self, content: object, sender: str = "assistant") -> None:
        self.record(EventType.CHAT, sender=sender, content=content)

    def streamed_message(self) -> StreamedMessage:
        return StreamedMessage(self.writer())

    @never_raises
    def plan(self, tasks: Mapping[str, str]) -> None:
        """The whole plan: each task's title, with `todo`, `doing` or `done`."""
        self.record(
            EventType.PLAN_UPDATE, tasks=[{"title": title, "status": status} for title, status in tasks.items()]
        )

    def tool(self, tool: str, args: object = None, *, call_id: str | None = None) -> ToolRun:
        """Start a call. As a context manager, it ends with its block and fails if that raises."""
        write = self.writer()
        call = ToolRun(write, tool, call_id or new_id("call"), self)
        write("tool_call", tool=tool, call_id=call.call_id, args={} if args is None else args)
        return call

    @overload
    def traced(self, function: F, /) -> F: ...
    @overload
    def traced(self, name: str | None = None, /) -> Callable[[F], F]: ...
    def traced(self, target: Any = None, /) -> Any:
        """A decorator that records each call of a function as a tool call, under its own name or a given one."""

        def decorate(function: F) -> F:
            name = target if isinstance(target, str) else getattr(function, "__name__", "tool")
            return cast(F, recorded(function, functools.partial(self.tool, name)))

        return decorate(target) if callable(target) else decorate

    def tool_start(self, tool: str, /, *, call_id: str | None = None, **args: object) -> str:
        """Returns the call's id, which is needed only to tell parallel calls of one tool apart."""
        call = self.tool(tool, args, call_id=call_id)
        self._started.append((self._subagent(), call))
        return call.call_id

    def tool_success(self, tool: str, /, *, call_id: str | None = None, **result: object) -> None:
        self._end_tool(tool, call_id, result["result"] if result.keys() == {"result"} else result, None)

    def tool_error(self, tool: str, error: object, *, call_id: str | None = None) -> None:
        self._end_tool(tool, call_id, None, "Failed" if error is None else error)

    def terminal(self, content: str | bytes, *, call_id: str | None = None, shell_id: str | None = None) -> None:
        self.record(EventType.TERMINAL_UPDATE, **present(actionId=call_id, shellId=shell_id), content=content)

    def screenshot(self, image: object, url: str | None = None) -> None:
        """It belongs to the tool call under way. With none, it is a step of its own."""
        if call := self._call_under_way():
            call.screenshot(image)
            call.fields |= present(url=url)
            if call not in entered_calls():
                # Nothing makes sure that a call from `tool_start` ends, and writes its fields.
                shown = present(screenshot=call.fields.get("screenshot"), url=url)
                self.record(EventType.TOOL_USED, tool=call.tool, actionId=call.call_id, status="running", **shown)
        else:
            with self.tool(ToolKind.BROWSER.value, present(url=url)) as call:
                call.screenshot(image)

    @never_raises
    def file(
        self, path: str | os.PathLike[str], content: str | bytes | None = None, content_type: str | None = None
    ) -> None:
        """A file as it is now. It is read from `path` unless `content` is given."""
        self.record(EventType.FILE, **media.file_fields(path, content, content_type))

    @never_raises
    def canvas_image(self, uid: str, status: str = "LOADED", image: object = None, **fields: object) -> None:
        """One picture on the canvas: `PENDING`, `GENERATING`, `LOADED` or `FAILED`."""
        source = {} if image is None else {"src": media.image_source(image)}
        self.record(EventType.CANVAS_IMAGE, uid=uid, status=status.upper(), **fields | source)

    @never_raises
    def canvas(self, shapes: Iterable[Mapping[str, object]]) -> None:
        """The whole canvas. Each shape has an `id`, `x`, `y`, `w`, `h`, and a `src` or an `artifactId`."""
        self.record(EventType.CANVAS, shapes={shape["id"]: shape for shape in shapes})

    def model_call(
        self, model: str, messages: object = None, *, tools: object = None, parameters: object = None, **fields: object
    ) -> ModelRun:
        """Start a model call. Only the messages, tools and parameters that no earlier call had are written."""
        write = self.writer()
        call = ModelRun(write, model, new_id("model"))
        given = jsonable(messages)
        sent = None
        if given is not None:
            given = given if isinstance(given, list) else [{"role": USER, "content": given}]
            sent = self._history.input_of(call.call_id, given)
            fields |= sent.fields
        settings = self._history.settings_of(call.call_id, jsonable(present(tools=tools, parameters=parameters)))
        if write("llm_call", **{"model": model, "call_id": call.call_id} | fields | settings.fields):
            self._history.remember_settings(settings)
            if sent:
                self._history.remember(sent)
        return call

    @contextmanager
    def subagent(self, name: str, task: object = None, *, call_id: str | None = None) -> Iterator[ToolRun]:
        """What this block records, with the asyncio tasks that it starts, is the subagent's. Set the `result`."""
        with self.tool(ToolKind.SUBAGENT.value, present(description=name, prompt=task), call_id=call_id) as call:
            outer = _subagents.get()
            _subagents.set((*outer, (self, {"agentId": name, "parentActionId": call.call_id})))
            try:
                yield call
            finally:
                _subagents.set(outer)

    def _subagent(self) -> Record:
        return next((fields for owner, fields in reversed(_subagents.get()) if owner is self), {})

    @property
    def agent(self) -> str:
        """The id of the call that started the present subagent; "" in the main agent."""
        return self._subagent().get("parentActionId", "")

    @property
    def is_in_a_call(self) -> bool:
        """Whether what happens now is part of a tool call that is recorded in its own right."""
        return self._call_under_way() is not None

    def writer(self) -> Write:
        """Writes for the present subagent, even if a call ends elsewhere."""
        return functools.partial(self._write, **self._subagent())

    def _call_under_way(self) -> ToolRun | None:
        """The innermost block's, or else this agent's only open one from `tool_start`."""
        inside = [call for call in entered_calls() if call.owner is self]
        if inside and inside[-1].call_id != self.agent:
            return inside[-1]
        started = [call for agent, call in list(self._started) if agent == self._subagent()]
        return started[0] if len(started) == 1 else None

    def _end_tool(self, tool: str, call_id: str | None, result: object, error: object) -> None:
        if call := self._take_started(tool, call_id):
            call.result = result
            call.finish(error)
        else:
            outcome = present(result=result, err=describe_error(error), traceback=traceback_of(error))
            self.record("tool_result", tool=tool, call_id=call_id or new_id("call"), ok=error is None, **outcome)

    def _take_started(self, tool: str, call_id: str | None) -> ToolRun | None:
        """The call with this id, or else this agent's oldest open call of the tool."""
        for agent, call in list(self._started):
            if call.call_id == call_id if call_id else (call.tool, agent) == (tool, self._subagent()):
                # Another thread may have taken it since.
                with suppress(ValueError, IndexError):
                    self._started.remove((agent, call))
                    return call
        return None


def _provenance(value: object) -> str | None:
    """A server would refuse a long one, and the title and tags with it."""
    if value is not None and len(str(value)) > LONGEST_VALUE:
        warn_once("long provenance", f"A user id, version or environment was cut to {LONGEST_VALUE} characters.")
    return None if value is None else str(value)[:LONGEST_VALUE]
