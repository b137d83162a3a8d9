"""Calls under way. Each has written its start, and writes its outcome once."""

import codecs
import os
import time
from abc import ABC, abstractmethod
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from typing import Self

from runreel.recording import media
from runreel.recording.faults import never_raises
from runreel.recording.jsonable import describe_error, jsonable, traceback_of
from runreel.schema.event_types import EventType
from runreel.schema.values import Record, present

Write = Callable[..., Record | None]
# The tool calls whose `with` blocks the running code is inside, innermost last.
_entered: ContextVar[tuple["ToolRun", ...]] = ContextVar("runreel_tools", default=())


def new_id(prefix: str) -> str:
    return f"{prefix}_{os.urandom(8).hex()}"


def entered_calls() -> tuple["ToolRun", ...]:
    return tuple(call for call in _entered.get() if call.is_open)


class OpenCall(ABC):
    def __init__(self, write: Write, call_id: str) -> None:
        self.call_id = call_id
        self.is_open = True
        self.fields: Record = {}
        self._write = write
        self._began = time.perf_counter()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, _type: object, error: BaseException | None, _traceback: object) -> None:
        self.finish(error)

    def finish(self, error: object = None) -> None:
        """Record the outcome: a failure if there is an `error`. Only the first outcome counts."""
        if self.is_open:
            self.is_open = False
            self.fields = present(traceback=traceback_of(error)) | self.fields
            self._write_outcome(round((time.perf_counter() - self._began) * 1000), describe_error(error))

    @abstractmethod
    def _write_outcome(self, ms: int, error: object) -> None: ...


class ToolRun(OpenCall):
    """Set `result` before the call ends. `fields` go on the outcome's record as they are."""

    def __init__(self, write: Write, tool: str, call_id: str, owner: object = None) -> None:
        super().__init__(write, call_id)
        self.tool = tool
        self.owner = owner
        self.result: object = None
        self._decoder = codecs.getincrementaldecoder("utf-8")("replace")

    def __enter__(self) -> Self:
        _entered.set((*entered_calls(), self))
        return self

    def __exit__(self, _type: object, error: BaseException | None, _traceback: object) -> None:
        self.finish(error)
        _entered.set(entered_calls())

    @never_raises
    def output(self, chunk: str | bytes) -> None:
        """A piece of terminal output. Bytes may end in the middle of a character."""
        if text := chunk if isinstance(chunk, str) else self._decoder.decode(chunk):
            self._write(EventType.TERMINAL_UPDATE, actionId=self.call_id, content=text)

    @contextmanager
    def waiting(self) -> Iterator[None]:
        """Around the wait for a person's approval. The call is timed from the end of it."""
        self._write(EventType.TOOL_USED, tool=self.tool, actionId=self.call_id, status="waiting")
        try:
            yield
        finally:
            self._began = time.perf_counter()
        self._write(EventType.TOOL_USED, tool=self.tool, actionId=self.call_id, status="start")

    @never_raises
    def screenshot(self, image: object) -> None:
        """The latest is the call's own, and earlier ones are kept beside it."""
        source = media.image_source(image)
        if earlier := self.fields.get("screenshot"):
            self.fields.setdefault("screenshots", []).append(earlier)
        self.fields["screenshot"] = source

    def _write_outcome(self, ms: int, error: object) -> None:
        outcome = {"tool": self.tool, "call_id": self.call_id, "ok": error is None, "ms": ms}
        self._write("tool_result", **outcome | present(result=self.result, err=error) | self.fields)


class ModelRun(OpenCall):
    """Set `content`, `tool_calls` and `usage` before the call ends. `fields` go on the reply's record as they are."""

    def __init__(self, write: Write, model: str, call_id: str) -> None:
        super().__init__(write, call_id)
        self.model = model
        self.content: object = None
        self.tool_calls: list[Record] = []
        self.usage: object = None

    def _write_outcome(self, ms: int, error: object) -> None:
        outcome = {"model": self.model, "call_id": self.call_id, "ok": error is None, "durationMs": ms}
        reply = present(
            content=self.content,
            wants_tool=bool(self.tool_calls),
            tool_calls=self.tool_calls or None,
            usage=jsonable(self.usage),
            errorMsg=error,
        )
        self._write("llm_response", **outcome | reply | self.fields)


class StreamedMessage(OpenCall):
    """Pieces for those who watch live, and at the end the whole message in their place."""

    def __init__(self, write: Write) -> None:
        super().__init__(write, new_id("message"))
        self._pieces: list[str] = []

    @never_raises
    def write(self, text: str) -> None:
        if text:
            self._pieces.append(str(text))
            self._write(
                EventType.CHAT_DELTA, sender="assistant", targetEventId=self.call_id, delta={"content": str(text)}
            )

    def _write_outcome(self, ms: int, error: object) -> None:
        if self._pieces:
            self._write(EventType.CHAT, id=self.call_id, sender="assistant", content="".join(self._pieces))
