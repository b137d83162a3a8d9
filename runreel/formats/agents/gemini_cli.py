"""Gemini CLI sessions: `~/.gemini/tmp/PROJECT/chats/session-*.jsonl`, or one `.json` document in older versions."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, field
from pathlib import Path

from runreel.analysis import exit_codes
from runreel.formats.agents import gemini_cli_files as files
from runreel.formats.agents.base import AgentReader, exit_code_in
from runreel.formats.reader import Item, Origin, content_id
from runreel.messages.message import USER, Message, Text, ToolResult
from runreel.messages.reading import read_parts
from runreel.schema.events import RawEvent
from runreel.schema.tool_kinds import ToolKind
from runreel.schema.values import Json, Record, as_dict, as_list, as_records, as_str, as_text, first_of

TOOLS = {
    ToolKind.TEXT_EDITOR: "replace read_many_files grep_search search_file_content",
    ToolKind.TERMINAL: "list_background_processes read_background_output",
    ToolKind.SEARCH: "google_web_search",
    ToolKind.PLAN: "write_todos",
    ToolKind.NEED_ACCEPT: "ask_user exit_plan_mode",
    ToolKind.SUBAGENT: "invoke_agent delegate_to_agent codebase_investigator generalist cli_help",
}
_WORKSPACE = re.compile(r"\*\*Workspace Directories:\*\*\n +- (.+)|working in the directory: (.+)")
_THOUGHT = ("subject", "description")
_SUMMARY = "<state_snapshot>"


@dataclass
class _Seen:
    """What a message has given so far, since it is written again whenever it grows."""

    is_notice: bool
    # The event before it.
    tip: str | None
    reply_id: str | None = None
    usage: Json = None
    text: str = ""
    thoughts: int = 0
    calls: set[str] = field(default_factory=set)


class GeminiCliReader(AgentReader):
    name = "Gemini CLI"
    tools = TOOLS
    plain_records = ("info", "warning", "compaction")

    def __init__(self, origin: Origin) -> None:
        super().__init__(origin)
        self._header = next(filter(files.is_header, origin.sample))
        self._parent = files.parent_log(origin.path) if self._header.get("kind") == "subagent" else None
        self.start_session(self._parent.session_id if self._parent else self._header["sessionId"])
        self.time = self._header["startTime"]
        self._seen: dict[str, _Seen] = {}
        # The messages that have not been undone, in order.
        self._standing: list[str] = []
        self._open_calls: dict[str, tuple[str, Record]] = {}
        self._prompts: set[str] = set()
        # After a compaction the messages that were kept are written again, under new ids.
        self._is_restating = False
        # A subagent's messages wait for its first reply, since its prompt tells which call started it.
        self._held: list[Record] = []

    @classmethod
    def recognises(cls, sample: list[Json]) -> bool:
        return any(map(files.is_header, sample[:3]))

    def companions(self) -> list[Path]:
        return files.subagent_files(self.origin.path, self.session_id) if self.origin.path and not self._parent else []

    def read(self, record: Json) -> Iterator[Item]:
        line = as_dict(record)
        if files.is_header(line):
            yield from self._opening(line)
            for message in as_list(line.get("messages")):
                yield from self._message(message)
        elif not any(name.startswith("$") for name in line):
            yield from self._message(record)
        else:
            self.move_to(self.id_from(line))
            yield from self._amendment(line)
            self._is_restating = False

    def finish(self) -> Iterator[Item]:
        if self._parent and not self.scope:
            self.scope = {"agentId": self._header["sessionId"]}
            self.scope["parentActionId"] = files.spawning_call(self._parent.path, self._header, self._held)
            for message in self._held:
                yield from self._message(message)

    def _opening(self, header: Record) -> Iterator[Item]:
        if not self._parent:
            path, is_stray = self.origin.path, header.get("kind") == "subagent"
            yield self.info(
                cwd=files.project_root(path),
                summary=header.get("summary"),
                parentSession=path.parent.name if path and is_stray and path.parents[1].name == "chats" else None,
            )
            yield self.replace_stand_in()

    def _amendment(self, line: Record) -> Iterator[Item]:
        changes = as_dict(line.get("$set"))
        if "$rewindTo" in line:
            if line["$rewindTo"] in self._standing:
                yield from self._undo(set(self._standing[self._standing.index(line["$rewindTo"]) :]))
            else:
                self.left_out["rewind to a message that is not in the file"] += 1
        elif removed := as_list(as_dict(line.get("$patch")).get("removeIds")):
            yield from self._undo(set(map(as_text, removed)))
        elif isinstance(messages := changes.get("messages"), list):
            listed = as_records(messages)
            new = (message for message in listed if as_text(message.get("id")) not in self._seen)
            self._is_restating = any(_SUMMARY in as_text(message.get("content")) for message in new)
            yield from self._undo(set(self._standing) - {as_text(message.get("id")) for message in listed})
            for message in messages:
                yield from self._message(message)
        elif changes.get("summary") and not self._parent:
            yield self.info(summary=changes["summary"])
        elif "$set" in line or "$patch" in line:
            self.passed_over["bookkeeping"] += 1
        else:
            yield self.plain(next(name for name in line if name.startswith("$")), line)

    def _undo(self, removed: set[str]) -> Iterator[RawEvent]:
        """Only a lost end is a rewind. What goes from the middle, or with a compaction, was dropped to save room."""
        lost = []
        for message_id in reversed(self._standing):
            if message_id not in removed and not self._seen[message_id].is_notice:
                break
            if not self._seen[message_id].is_notice:
                lost.append(message_id)
        self._standing = [message_id for message_id in self._standing if message_id not in removed]
        if lost and not self._is_restating:
            yield from self.branch(self._seen[lost[-1]].tip)

    def _message(self, record: Json) -> Iterator[Item]:
        message = as_dict(record)
        kind = message.get("type")
        if self._parent and not self.scope:
            self._held.append(message)
            yield from self.finish() if kind == "gemini" else ()
            return
        message_id = as_text(message.get("id")) or content_id(record)
        if is_new := message_id not in self._seen:
            self._seen[message_id] = _Seen(kind not in ("user", "gemini"), self.tip)
            self._standing.append(message_id)
        # A subagent's opening message has the id of its parent's.
        record_id = f"{self._header['sessionId']}/{message_id}" if self._parent else message_id
        self.move_to(record_id, message.get("timestamp"))
        parts = read_parts(message.get("content"))
        text = "".join(part.text for part in parts if isinstance(part, Text))
        if kind == "gemini":
            yield from self._reply(message, text, record_id, self._seen[message_id], is_new)
        elif not is_new:
            self.passed_over["repeated message"] += 1
        elif kind == "user":
            yield from self._user(Message(USER, parts), text, message.get("displayContent"))
        elif kind == "error":
            yield from self.turn("error", text)
        else:
            yield self.plain(kind, text if kind in self.plain_records else record, folded=kind != "warning")
        if is_new and kind in ("user", "gemini"):
            self.move_to(f"{record_id}:blocks")
            yield from self.say("assistant", "", Message(USER, parts).attachments) if kind == "gemini" else ()
            yield from self.unknown_blocks(message.get("content"))

    def _user(self, message: Message, text: str, typed: Json) -> Iterator[Item]:
        if message.results:
            # Gemini CLI sends hints that the user typed meanwhile, and its own notes, along with the results.
            yield from self.say("system", "" if self._is_restating else text, folded=True)
            for result in message.results:
                yield from self._late_result(result)
        elif _SUMMARY in text and text.lstrip().startswith((_SUMMARY, "<scratchpad>")):
            self._is_restating = True
            yield from self.compacted(text)
        elif self._is_restating and text in self._prompts:
            self.passed_over["message repeated after a compaction"] += 1
        elif text.lstrip().startswith(("<session_context>", "<hook_context>")):
            if not self._parent and (folder := _WORKSPACE.search(text)):
                yield self.info(cwd=folder[1] or folder[2])
            yield from self.say("system", text, folded=True)
        else:
            self._prompts.add(text)
            # The files that a prompt names with `@` are added to what was typed.
            shown = Message(USER, read_parts(typed)).text or text
            yield from self.prompt(shown, message.attachments)
            yield from self.say("user", text.removeprefix(shown), folded=True)
            yield from self.turn("running")

    def _reply(self, message: Record, text: str, record_id: str, seen: _Seen, is_new: bool) -> Iterator[RawEvent]:
        if self._is_restating and not first_of(message, "model", "tokens"):
            self.passed_over["message repeated after a compaction"] += 1
            return
        self._is_restating = False
        calls, thoughts = as_records(message.get("toolCalls")), as_records(message.get("thoughts"))
        usage = message["tokens"] if any(self.usage_in(message.get("tokens")).values()) else None
        # One with no words and no tokens only carries the calls of the reply before it.
        if usage != seen.usage or (is_new and text and message.get("model")):
            yield self.reply(usage, message.get("model"))
            seen.usage, seen.reply_id = usage, self.reply_id
        self.reply_id = seen.reply_id or self.reply_id
        for number, thought in enumerate(thoughts[seen.thoughts :], seen.thoughts):
            self.move_to(f"{record_id}:thought-{number}")
            yield from self.think(": ".join(filter(None, (as_text(thought.get(name)) for name in _THOUGHT))))
        self.move_to(record_id)
        if text != seen.text:
            yield from self.say("assistant", text)
        # Calls are added later, so a reply counts as the end of its turn until they are.
        if (calls and not seen.calls) or (is_new and not calls):
            yield from self.turn("running" if calls else "stopped")
        seen.text, seen.thoughts = text, max(seen.thoughts, len(thoughts))
        yield from self._calls(calls, record_id, seen)

    def _calls(self, calls: list[Record], record_id: str, seen: _Seen) -> Iterator[RawEvent]:
        named = {as_text(call.get("id")) or f"{record_id}-{number}": call for number, call in enumerate(calls)}
        for call_id, call in named.items():
            if call_id not in seen.calls:
                seen.calls.add(call_id)
                self._open_calls[call_id] = (record_id, call)
                self.move_to(f"{record_id}:{call_id}")
                kind = ToolKind.SUBAGENT if call.get("agentId") else None
                yield from self.call(call_id, call.get("name"), call.get("args"), kind)
        for call_id, call in named.items():
            if call_id in self._open_calls and call.get("status") in ("success", "error", "cancelled"):
                yield from self._outcome(call_id, call)

    def _late_result(self, result: ToolResult) -> Iterator[RawEvent]:
        if result.call_id in self._open_calls:
            call = self._open_calls[result.call_id][1]
            yield from self._outcome(result.call_id, call | {"result": [result.source], "timestamp": self.time})
        else:
            self.passed_over["repeated result"] += 1

    def _outcome(self, call_id: str, call: Record) -> Iterator[RawEvent]:
        self.move_to(f"{self._open_calls.pop(call_id)[0]}:{call_id}:result", call.get("timestamp"))
        sent, display = Message(USER, read_parts(call.get("result"))), call.get("resultDisplay")
        own = [result for result in sent.results if result.call_id == call_id] or sent.results
        response = own[0].content if own else None
        said = as_dict(response).get("error", as_dict(response).get("output", response))
        text = "\n".join(filter(None, (as_text(said), sent.text))) if own or sent.text else as_str(display)
        code = exit_code_in(exit_codes.IN_GEMINI_CLI, text) if call.get("name") == "run_shell_command" else None
        failed = bool(code) or call.get("status") in ("error", "cancelled") or "error" in as_dict(response)
        diff = as_dict(display).get("fileDiff")
        yield self.result(call_id, text, failed, exitCode=code, diff=diff, attachments=sent.attachments)
        yield from self.unknown_blocks(call.get("result"))
