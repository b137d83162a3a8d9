"""The tasks of the Cline and Roo Code extensions: a folder `tasks/ID/`, whose two files are read together."""

import re
from bisect import bisect_right
from collections.abc import Iterator
from pathlib import Path
from typing import ClassVar

from runreel.formats.agents import cline_tags as tags
from runreel.formats.agents.base import AgentReader, between, exit_code_in
from runreel.formats.agents.cline import usage_of
from runreel.formats.peeking import document_at
from runreel.formats.reader import Item, Origin, content_id
from runreel.messages.attachments import attachments_in
from runreel.messages.content import text_of
from runreel.messages.message import Text, ToolCall, ToolResult
from runreel.messages.reading import read_parts
from runreel.schema.events import RawEvent
from runreel.schema.values import Json, Record, as_count, as_dict, as_records, as_str, first_of, present, unpacked

_HISTORY, _SCREEN = "api_conversation_history.json", "ui_messages.json"
_FAILURES = ("The tool execution failed", "The user denied", "Skipping tool", '{"status":"error"', '{"status":"denied"')
_EXIT_CODE = re.compile(r"(?:Exit code:|with exit code) (-?[0-9]{1,9})")
_FOLDER = re.compile(r"# Current (?:Working|Workspace) Directory \((.+)\) Files")
_CONTEXT = (
    "<environment_details>",
    "[TASK RESUMPTION]",
    "[ERROR] You did not use a tool",
    "# TODO LIST",
    "# task_progress",
)


class ClineTaskReader(AgentReader):
    """The history is what the model saw. The screen's file has the times and the tokens."""

    name = "Cline or Roo Code task"
    tools: ClassVar = tags.TOOLS
    plain_records = ("compaction",)
    remedies: ClassVar = {
        "the conversation": f"It is in {_HISTORY}. Import the task's folder with the command.",
    }

    def __init__(self, origin: Origin) -> None:
        super().__init__(origin)
        self._records: list[Json] = []
        self._is_roo = False
        # For each call that waits, in order: its id, or None for one that is shown as words.
        self._waiting: list[str | None] = []

    @classmethod
    def recognises(cls, sample: list[Json]) -> bool:
        first = as_dict(sample[0])
        text = text_of(first.get("content")).lstrip() if first.get("role") == "user" else ""
        return _is_entry(first) or (text.startswith(("<task>", "<user_message>")) and "<environment_details>" in text)

    def read(self, record: Json) -> Iterator[Item]:
        self._records.append(record)
        return iter(())

    def pause(self) -> Iterator[Item]:
        return self.finish()

    def finish(self) -> Iterator[Item]:
        folder = self.origin.path.resolve().parent if self.origin.path else None
        is_screen = _is_entry(self._records[0])
        other = as_records(folder and document_at(folder / (_HISTORY if is_screen else _SCREEN)))
        history, screen = (other, as_records(self._records)) if is_screen else (self._records, other)
        is_named = folder and folder.parent.name == "tasks"
        self.start_session(folder.name if folder and is_named else content_id((history or screen)[0]))
        requests = [
            entry | as_dict(unpacked(entry.get("text"))) for entry in screen if entry.get("say") == "api_req_started"
        ]
        self._is_roo = any("apiProtocol" in each for each in requests) or "roo-cline" in str(folder)
        self._waiting = []
        yield from self._describe(history, folder)
        self.start_clock(as_dict(each).get("ts") for each in (*screen, *history))
        if not history:
            self.left_out["the conversation"] += 1
            self.stand_in()
            yield from self.prompt(as_str(screen[0].get("text")))
        else:
            yield self.replace_stand_in()
        yield from self._conversation(history, screen, requests)

    def _describe(self, history: list[Json], folder: Path | None) -> Iterator[Item]:
        metadata = as_dict(folder and document_at(folder / "task_metadata.json"))
        self.model = next((each.get("model_id") for each in as_records(metadata.get("model_usage"))), None)
        version = next((each.get("cline_version") for each in as_records(metadata.get("environment_history"))), None)
        found = _FOLDER.search(text_of(as_dict(history[0]).get("content"))) if history else None
        info = self.info(cwd=found and found[1], version=version)
        info.fields["metadata"]["format"] = "Roo Code" if self._is_roo else "Cline"
        yield info

    def _conversation(self, history: list[Json], screen: list[Record], requests: list[Record]) -> Iterator[RawEvent]:
        messages = [as_dict(message) or {"value": message} for message in history]
        times = sorted(as_count(entry.get("ts")) or 0 for entry in screen)
        asked = _by_reply(requests, messages)
        for at, message in enumerate(messages):
            own, following = asked.get(at, []), asked.get(at + 1)
            for request in own:
                yield self._request(request)
            # A reply begins with the screen's next entry, and its results are sent with the next request.
            later = bisect_right(times, as_count(own[-1]["ts"]) or 0) if own else len(times)
            time = times[later] if later < len(times) else following and following[0]["ts"]
            self.move_to(self.id_from(message.get("role"), message.get("content")), message.get("ts") or time)
            if message.get("isSummary"):
                yield from self.compacted(text_of(message.get("content")))
            elif message.get("role") == "assistant":
                yield from () if own else [self.reply()]
                yield from self._reply(message)
            else:
                yield from self._user(message) if message.get("role") == "user" else self.message(message)
        for at in sorted(at for at in asked if at >= len(messages)):
            yield from map(self._request, asked[at])
        if screen and screen[-1].get("ask") in ("api_req_failed", "mistake_limit_reached"):
            self.move_to(f"screen-{content_id(screen[-1].get('ts'))}", screen[-1].get("ts"))
            yield from self.turn("error", screen[-1].get("text"))

    def _request(self, request: Record) -> RawEvent:
        self.move_to(f"request-{content_id(request['ts'])}", request["ts"])
        sent, read, written = (as_count(request.get(name)) for name in ("tokensIn", "cacheReads", "cacheWrites"))
        cached = (read or 0) + (written or 0)
        # Only newer versions of Roo Code count the cache in.
        if sent is not None and not (self._is_roo and sent >= cached):
            sent += cached
        figures = present(inputTokens=sent, outputTokens=request.get("tokensOut"), cacheReadTokens=read)
        usage = usage_of(figures | present(cacheWriteTokens=written, cost=request.get("cost")))
        model = as_dict(request.get("modelInfo")).get("modelId")
        why = request.get("streamingFailedMessage")
        return self.failed_reply(usage, model, why) if why else self.reply(usage, model)

    def _reply(self, message: Record) -> Iterator[RawEvent]:
        self._waiting = []
        for part in read_parts(message.get("content")):
            for each in tags.parts_in(part.text) if isinstance(part, Text) else [part]:
                if isinstance(each, ToolCall) and each.name in tags.ANSWERS:
                    self._waiting.append(None)
                    yield from self.say("assistant", as_str(first_of(each.arguments, "result", "response")))
                elif isinstance(each, ToolCall):
                    yield from self.call(each.id, each.name, each.arguments)
                    self._waiting.append(self.unanswered[-1])
                else:
                    yield from self._part(each)
        yield from self.turn("stopped" if None in self._waiting else "running")

    def _user(self, message: Record) -> Iterator[RawEvent]:
        # The texts that follow a result's heading belong to it.
        results: list[tuple[str | None, list[str]]] = []
        loose: list[str] = []
        for part in read_parts(message.get("content")):
            text = (
                text_of(part.content) if isinstance(part, ToolResult) else part.text if isinstance(part, Text) else ""
            )
            heading, body = tags.split_result(text)
            if isinstance(part, ToolResult):
                results.append((part.call_id if part.call_id in self.unanswered else None, [body]))
            elif heading:
                results.append((self._waiting.pop(0) if self._waiting else None, [body]))
            elif results and not text.lstrip().startswith(_CONTEXT):
                results[-1][1].append(text)
            else:
                loose.append(text)
        typed: list[str] = []
        for call_id, texts in results:
            text = "\n".join(filter(None, texts))
            typed += tags.typed_in_result(text)
            if call_id:
                yield self._outcome(call_id, text)
            else:
                yield from self.say("system", text, folded=True)
        for text in loose:
            words = next(filter(None, (between(text, tag) for tag in tags.TYPED)), "")
            if words or text.lstrip().startswith(_CONTEXT):
                yield from self.say("system", text.replace(words, "…", 1) if words else text, folded=True)
            typed += [words] if words or text.lstrip().startswith(_CONTEXT) else [text]
        yield from self.prompt("\n\n".join(filter(None, typed)), attachments_in(message.get("content")))
        yield from self.turn("running")

    def _outcome(self, call_id: str, text: str) -> RawEvent:
        is_command = self._tools.get(call_id, {}).get("tool") == "execute_command"
        code = exit_code_in(_EXIT_CODE, text.partition("\nOutput:")[0][:400]) if is_command else None
        return self.result(call_id, text, bool(code) or text.lstrip().startswith(_FAILURES), exitCode=code)


def _is_entry(record: Json) -> bool:
    return "ts" in as_dict(record) and record.get("type") in ("say", "ask") and record["type"] in record


def _by_reply(requests: list[Record], messages: list[Record]) -> dict[int, list[Record]]:
    """By the place in the history of the reply that each asked for. Those that were tried again share one."""
    replies = [
        at for at, message in enumerate(messages) if message.get("role") == "assistant" and not message.get("isSummary")
    ]
    times = [as_count(messages[at].get("ts")) or 0 for at in replies]
    asked: dict[int, list[Record]] = {}
    for number, request in enumerate(request for request in requests if "ts" in request):
        if type(last := request.get("conversationHistoryIndex")) is int:
            number = bisect_right(replies, last)
        elif all(times):
            number = bisect_right(times, as_count(request["ts"]) or 0)
        asked.setdefault(replies[number] if number < len(replies) else len(messages), []).append(request)
    return asked
