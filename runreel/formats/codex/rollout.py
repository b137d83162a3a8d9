"""Codex CLI rollouts: `~/.codex/sessions/YYYY/MM/DD/rollout-*.jsonl`."""

from collections import deque
from collections.abc import Iterator
from pathlib import Path

from runreel.formats.codex import files
from runreel.formats.codex.conversation import ConversationReader
from runreel.formats.codex.corrections import Corrections
from runreel.formats.codex.history import CopiedOpening, time_of
from runreel.formats.codex.items import Work, error_in, work_in
from runreel.formats.codex.spawning import find_spawn
from runreel.formats.reader import VERSION, Item, Origin, SessionInfo, content_id
from runreel.messages.attachments import images
from runreel.messages.content import text_of
from runreel.messages.reading import is_from_model
from runreel.messages.usage import counts_in, read_usage
from runreel.schema.event_types import EventType
from runreel.schema.events import AgentStatus, RawEvent
from runreel.schema.retractions import absorption, end_of_provisional
from runreel.schema.values import Json, Record, as_count, as_dict, as_list, as_str, as_text, first_of, one_line

_LINE_TYPES = ("session_meta", "response_item", "event_msg", "turn_context")
_STATUSES: dict[str, AgentStatus] = {
    "task_started": "running",
    "turn_started": "running",
    "task_complete": "stopped",
    "turn_complete": "stopped",
    "turn_aborted": "stopped",
    "error": "error",
}
# Screen events and items that repeat what the model's own items hold.
_PROGRESS = ("_begin", "_end", "_delta")
_WITH_PROGRESS = ("exec_", "patch_", "mcp_", "web_search", "image_gen", "collab_", "agent_", "reasoning_", "plan_")
_REPEATS = {"item_started", "agent_reasoning_section_break", "AgentMessage", "Reasoning", "Plan", "HookPrompt"}
_REPEATS |= {"ImageGeneration", "ContextCompaction"}
_NO_BASE = "the history that this rollout goes on from"


class CodexReader(ConversationReader):
    name = "Codex CLI"
    plain_records = (
        *("world_state", "thread_settings_applied", "configuration_update", "thread_name_updated", "ghost_snapshot"),
        *("inter_agent_communication_metadata", "thread_goal_updated", "context_compacted", "compaction"),
        *("entered_review_mode", "exited_review_mode", "EnteredReviewMode", "ExitedReviewMode"),
    )
    remedies = {_NO_BASE: "It is in another rollout: import Codex's whole folder with `runreel import`."}

    def __init__(self, origin: Origin, is_lookup: bool = False) -> None:
        """With `is_lookup`, only the ids of its events matter, and what came before the file is not read."""
        self._meta = meta = next(filter(None, map(_meta_in, origin.sample)), {})
        super().__init__(origin, records_commands=meta.get("history_mode") == "paginated")
        self._thread_id = self.session_id = one_line(as_text(meta.get("id")), 128) or self.session_id
        self._spawn = find_spawn(origin.path, meta) if origin.path else None
        if self._spawn:
            self.session_id = self._spawn.session_id
            self.scope = {"agentId": meta.get("agent_nickname") or self._thread_id}
            self.scope["parentActionId"] = self._spawn.call_id
        # The files of one session must not share the ids of their events.
        self._prefix = self._former_prefix = f"{self._thread_id}/" if self._spawn else ""
        self._corrections = Corrections()
        self._is_sequel = _is_sequel(meta)
        if self._is_sequel:
            self._prefix += f"{content_id(meta)[:12]}/"
            self._corrections.since = time_of(as_dict(origin.sample[0]).get("timestamp")) or origin.modified
        self._is_lookup, self._opening = is_lookup, CopiedOpening(meta)
        self._line_count, self._line_id = 0, ""
        self._is_answered = self._is_billed = True
        # Whether the running totals may begin with another file's tokens.
        self._inherits_totals = bool(first_of(meta, "forked_from_id", "history_base"))
        self._turn_error: str | None = None
        self._title = ""
        self._has_header = self._has_events = self._has_absorbed = False

    @classmethod
    def recognises(cls, sample: list[Json]) -> bool:
        lines = map(as_dict, sample)
        return any(_meta_in(line) or (line.get("type") in _LINE_TYPES and "payload" in line) for line in lines)

    def companions(self) -> list[Path]:
        path = self.origin.path
        return files.family_of(path, self._thread_id, self.may_have_subagents) if path else []

    def read(self, record: Json) -> Iterator[Item]:
        line = as_dict(record)
        self._line_count += 1
        self._line_id, former_id = (f"{prefix}{self._line_count}" for prefix in (self._prefix, self._former_prefix))
        self.move_to(self._line_id, line.get("timestamp"))
        was_copying, self.is_copying = self.is_copying, self._opening.holds(line)
        if was_copying and not self.is_copying:
            self.shown.clear()
        payload = as_dict(line.get("payload"))
        is_parents = self.is_copying and self._spawn is not None
        if is_parents or self._is_sequel:
            self._corrections.drop_line(former_id, 2 + len(as_list(first_of(payload, "content", "summary"))))
        if is_parents and line.get("type") != "turn_context" and payload.get("type") != "token_count":
            self.passed_over["record copied from the parent agent"] += 1
        else:
            for item in self._line(line):
                if isinstance(item, dict) and not (self._has_events or self._spawn):
                    # In one batch with the first event, so that no more can come between.
                    self._has_events = True
                    yield end_of_provisional(self.session_id, item["timestamp"])
                yield item

    def pause(self) -> Iterator[Item]:
        time = time_of(self.time) or self.origin.modified
        yield from self._corrections.flush(self.session_id, time)
        if self._spawn:
            # Without its parent's rollout at hand, an earlier import made it a session of its own.
            if self.tip and not self._has_absorbed:
                self._has_absorbed = True
                yield absorption(self.session_id, self._thread_id, time)
        elif self.origin.path:
            yield from self._entitle(files.given_name(self.origin.path, self._thread_id))

    def finish(self) -> Iterator[Item]:
        return self.pause()

    def _line(self, line: Record) -> Iterator[Item]:
        # Early rollouts have no envelope: each line is an item.
        self.stream = as_str(line.get("type")) if "payload" in line else "response_item"
        payload = as_dict(line.get("payload", line))
        if meta := _meta_in(line):
            yield from self._session_meta(meta)
        elif not payload and self.stream not in _LINE_TYPES:
            yield self.plain(self.stream, line.get("payload"))
        elif not payload or "record_type" in payload:
            self.passed_over["empty record"] += 1
        elif self.stream == "turn_context":
            self.model = payload.get("model") or self.model
            self.passed_over["turn_context"] += 1
        elif self.stream == "token_usage_record":
            self._supersede()
            self.passed_over["token_usage_record"] += 1
        elif self.stream == "response_item":
            yield from self._response_item(payload)
        elif self.stream == "event_msg":
            yield from self._screen_event(as_str(payload.get("type")), payload)
        elif self.stream == "compacted":
            yield from self.say("system", f"The context was compacted.\n\n{as_str(payload.get('message'))}".strip())
        elif self.stream == "inter_agent_communication":
            yield from self._agent_message(payload)
        else:
            yield self.plain(self.stream, payload)

    def _supersede(self) -> None:
        """For a line that was once kept as it came."""
        self._corrections.ids.append(f"{self._line_id}:1")
        self._place += 1

    def _session_meta(self, meta: Record) -> Iterator[Item]:
        if meta != self._meta or self._has_header:
            self.passed_over["session_meta"] += 1
            return
        self._has_header = True
        if self._spawn:
            yield SessionInfo(self.session_id, {"readerVersion": VERSION})
            return
        yield self.info(
            version=meta.get("cli_version"),
            cwd=meta.get("cwd"),
            branch=as_dict(meta.get("git")).get("branch"),
            parentSession=files.parent_of(meta) or meta.get("forked_from_id"),
        )
        if not self._is_sequel:
            yield from self.say("system", text_of(meta.get("base_instructions")))
        if meta.get("history_base") and not self._is_lookup:
            if not ((path := self.origin.path) and (base := files.base_of(path, meta))):
                self.left_out[_NO_BASE] += 1
            else:
                yield from self._go_back(path, base) if self._is_sequel else self._inherit(path)

    def _go_back(self, path: Path, base: Path) -> Iterator[RawEvent]:
        """The thread goes on from a line of an earlier file."""
        self.has_prompt = True
        earlier = CodexReader(Origin(base, 0, [{"type": "session_meta", "payload": files.meta_of(base)}]), True)
        deque((item for line in files.lines_taken(base, self._meta) for item in earlier.read(line)), maxlen=0)
        self.counted = earlier.counted
        if not files.is_last_before(base, path, self._meta):
            yield self.emit(EventType.BRANCH) | {"after": earlier.tip}

    def _inherit(self, path: Path) -> Iterator[Item]:
        """A fork that only refers to its history gets a copy, since its model saw that."""
        self.is_copying = True
        for number, line in enumerate(files.inherited_lines(path, self._meta), 1):
            self._line_id = f"inherited-{number}"
            self.move_to(self._line_id)
            yield from self._line(line)

    def _entitle(self, title: str) -> Iterator[SessionInfo]:
        if title.strip() and title != self._title and not (self._spawn or self.is_copying):
            self._title = title
            yield from self.named(title)

    def _response_item(self, item: Record) -> Iterator[RawEvent]:
        if not is_from_model(item):
            self._is_answered = True
        else:
            self._turn_error = None
            if self._is_answered:
                self._begin_reply()
        if item.get("role") == "developer":
            yield from self.say("system", text_of(item.get("content")), folded=True)
            yield from self.unknown_blocks(item.get("content"))
        elif item.get("type") == "agent_message":
            yield from self._agent_message(item)
        else:
            yield from self.model_item(item)
            if item.get("role") == "user" and not self._place:
                self._supersede()

    def _agent_message(self, message: Record) -> Iterator[RawEvent]:
        """From another agent, to whose model it is input. What it says shows in that agent's own lane."""
        self._supersede()
        yield from self.say("user", text_of(message.get("content")), folded=True)

    def _begin_reply(self) -> None:
        self.reply_id, self.unanswered = f"reply-{self._line_id}", []
        self._is_answered = self._is_billed = False
        for said in [said for said, count in self.shown.items() if not count or said[1] == "user"]:
            del self.shown[said]

    def _screen_event(self, kind: str, payload: Record) -> Iterator[Item]:
        text = as_str(first_of(payload, "message", "text", "reason"))
        if kind == "user_message":
            yield from self.prompt(text, images(payload.get("images")))
        elif kind == "agent_message":
            yield from self.say("assistant", text)
        elif kind in ("agent_reasoning", "agent_reasoning_raw_content"):
            yield from self.think(text)
        elif kind == "token_count":
            yield from self._token_count(as_dict(payload.get("info")))
        elif kind in _STATUSES:
            yield self._status(_STATUSES[kind], text, error_in(payload))
        elif kind == "thread_rolled_back":
            yield from self._roll_back(as_count(payload.get("num_turns")) or 0)
        elif kind == "item_completed":
            yield from self._item(as_dict(payload.get("item")), self.began(payload))
        else:
            if kind == "thread_name_updated":
                yield from self._entitle(as_str(payload.get("thread_name")))
            elif kind == "sub_agent_activity":
                self._supersede()
            yield from self._item(payload, None)

    def _item(self, item: Record, began: int | None) -> Iterator[RawEvent]:
        kind, name = as_str(item.get("type")), as_str(first_of(item, "call_id", "id", "event_id"))
        work = work_in(item)
        is_repeat = kind in _REPEATS or (kind.endswith(_PROGRESS) and kind.startswith(_WITH_PROGRESS))
        is_new = name != "" and name not in self.call_ids
        is_scripts = name.startswith("exec-") or (self.scripts.is_any_open and bool(work) and "status" in item)
        if kind == "UserMessage":
            yield from self.prompt(text_of(item.get("content")))
        elif is_new and is_scripts and not kind.endswith(("_begin", "_delta")):
            yield from self.inner_call(item, work or Work(as_str(item.get("kind")) or kind, None, item), began)
        elif work or is_repeat or (kind == "Extension" and not is_new):
            self.passed_over[kind] += 1
        else:
            yield self.plain(kind, item)

    def _status(self, status: AgentStatus, text: str, error: str | None) -> RawEvent:
        if status == "running":
            self.prompts_in_turn, self._turn_error = 0, None
        elif status == "error":
            self._turn_error = text or "error"
        else:
            # Older versions report the error first, and then that the turn is complete.
            status = "error" if error or self._turn_error else status
            self.prompts_in_turn = None
        if status != "running":
            self.shown.clear()
        return self.emit(EventType.STATUS_UPDATE, agentStatus=status, description=text or None, errorMsg=error)

    def _roll_back(self, turns: int) -> Iterator[RawEvent]:
        self._supersede()
        if turns and (undone := self.before_turns[-turns:]):
            del self.before_turns[-turns:]
            yield from self.branch(undone[0])
        else:
            self.passed_over["rollback of nothing"] += 1

    def _token_count(self, info: Record) -> Iterator[RawEvent]:
        totals = info.get("total_token_usage")
        whole, last = (counts_in(read_usage(each)) for each in (totals, info.get("last_token_usage")))
        if self._inherits_totals and last and not self.is_copying:
            # All but this file's first reply, if there has been one, is another file's.
            self._inherits_totals = False
            self.counted.clear()
            self.counted.update(whole)
            self.counted.subtract({} if self._is_billed else last)
        # The totals start again after the context overflows.
        if whole.get("inputTokens", self.counted["inputTokens"]) < self.counted["inputTokens"]:
            self.counted.clear()
        if not (counts := self.uncounted(totals)):
            self.passed_over["repeated token_count"] += 1
            return
        if self._is_billed:
            self._begin_reply()
        self._is_billed = True
        if self.is_copying:
            self.counted.update(counts_in(counts))
            self._corrections.ids.append(as_text(self.reply_id))
            self.passed_over["token_count of the parent session"] += 1
        else:
            yield self.model_call(counts)


def _is_sequel(meta: Record) -> bool:
    """Whether it is a later file of its thread. A fork's first file goes on from where it was forked."""
    base = as_dict(meta.get("history_base"))
    if not base or base.get("thread_id") == meta.get("id"):
        return bool(base)
    forked_at = meta.get("forked_from_ordinal_exclusive", base.get("end_ordinal_exclusive"))
    return not (meta.get("forked_from_id") or files.parent_of(meta)) or forked_at != base.get("end_ordinal_exclusive")


def _meta_in(record: Json) -> Record:
    line = as_dict(record)
    if line.get("type") == "session_meta":
        return as_dict(line.get("payload"))
    return (
        line if {"id", "timestamp", "instructions"} <= line.keys() <= {"id", "timestamp", "instructions", "git"} else {}
    )
