"""What `gemini -o stream-json` and `gemini -o json` print."""

from collections.abc import Iterator

from runreel.formats.agents.base import AgentReader
from runreel.formats.agents.gemini_cli import TOOLS
from runreel.formats.reader import Item, Origin, content_id
from runreel.schema.events import RawEvent
from runreel.schema.values import Json, Record, as_count, as_dict, as_records, as_str, first_of, present

_WHOLE_FIELDS = {"session_id", "response", "stats", "error", "warnings"}


class GeminiCliOutputReader(AgentReader):
    name = "Gemini CLI"
    tools = TOOLS
    plain_records = ("warning",)

    def __init__(self, origin: Origin) -> None:
        super().__init__(origin)
        # Each prompt of a session is a process of its own, whose first line tells it from the others.
        self._process, self._line_count = "", 0
        self._words: list[str] = []

    @classmethod
    def recognises(cls, sample: list[Json]) -> bool:
        return any(_is_init(line) or _is_whole(line) for line in as_records(sample[:3]))

    def read(self, record: Json) -> Iterator[Item]:
        line = as_dict(record)
        is_words = line.get("type") == "message" and line.get("role") == "assistant"
        if is_words and self._words:
            self._words.append(as_str(line.get("content")))
            return
        yield from self.finish()
        if _is_init(line) or _is_whole(line):
            self.start_session(line.get("session_id"))
            self.stand_in()
            self._process, self._line_count = content_id(line), 0
            yield self.info()
        self._line_count += 1
        self.move_to(f"{self._process}/{self._line_count}", line.get("timestamp"))
        if is_words:
            self._words = [as_str(line.get("content"))]
        elif _is_whole(line):
            yield from self.say("assistant", as_str(line.get("response")))
            if line.get("warnings"):
                yield self.plain("warning", line["warnings"], folded=False)
            yield from self._ending(line)
        elif not _is_init(line):
            yield from self._line(line.get("type"), line) if line else [self.plain(None, record)]

    def finish(self) -> Iterator[Item]:
        words, self._words = self._words, []
        yield from self.say("assistant", "".join(words))

    def _line(self, kind: Json, line: Record) -> Iterator[RawEvent]:
        error = as_dict(line.get("error")).get("message")
        if kind == "message":
            yield from self.prompt(as_str(line.get("content")))
            yield from self.turn("running")
        elif kind == "tool_use":
            yield from self.call(line.get("tool_id"), line.get("tool_name"), line.get("parameters"))
        elif kind == "tool_result":
            yield self.result(line.get("tool_id"), error or line.get("output"), line.get("status") != "success")
        elif kind == "error" and line.get("severity") == "warning":
            yield self.plain("warning", line.get("message"), folded=False)
        elif kind == "error":
            yield from self.turn("error", line.get("message"))
        elif kind == "result":
            yield from self._ending(line)
        else:
            yield self.plain(kind, line)

    def _ending(self, line: Record) -> Iterator[RawEvent]:
        stats = as_dict(line.get("stats"))
        for model, figures in (as_dict(stats.get("models")) or {"": stats}).items():
            yield from self.side_call(_usage_in(as_dict(as_dict(figures).get("tokens") or figures)), model)
        if line.get("error") or line.get("status") == "error":
            yield from self.turn("error", first_of(line.get("error"), "message") or line.get("error"))
        else:
            yield from self.turn("stopped")


def _usage_in(figures: Record) -> Record:
    """The output that it states leaves out thoughts."""
    sent = as_count(first_of(figures, "input_tokens", "prompt")) or 0
    total = as_count(first_of(figures, "total_tokens", "total")) or 0
    cached = as_count(figures.get("cached"))
    return present(inputTokens=sent, outputTokens=max(0, total - sent), cacheReadTokens=cached) if total else {}


def _is_init(line: Record) -> bool:
    return line.get("type") == "init" and {"session_id", "timestamp", "model"} <= line.keys()


def _is_whole(line: Record) -> bool:
    has_outcome = "models" in as_dict(line.get("stats")) or (
        "session_id" in line and "type" in as_dict(line.get("error"))
    )
    return has_outcome and line.keys() <= _WHOLE_FIELDS
