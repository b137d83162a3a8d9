"""Whose call a request is: the main agent's, a subagent's, or a side call of a coding agent."""

import re
from collections import deque
from dataclasses import dataclass
from itertools import takewhile

from runreel.messages.message import SYSTEM, USER, ToolCall
from runreel.messages.reading import is_from_model, read_message
from runreel.proxy.responding import Call
from runreel.recording.providers.requests import newest_messages
from runreel.recording.providers.steps import Steps
from runreel.schema.hashes import short_hash
from runreel.schema.tool_kinds import ToolKind, kind_of
from runreel.schema.values import Record, as_dict, as_records, as_text, first_of, one_line, strings_in

# Each names a subagent's thread, if the request also has the second.
_SUBAGENT_HEADERS = (
    ("thread-id", "x-codex-parent-thread-id"),
    ("x-session-id", "x-parent-session-id"),
    ("x-claude-code-agent-id", "x-claude-code-agent-id"),
)
_CODING_AGENTS = re.compile(r"codex|gemini-?cli|opencode|claude-cli", re.IGNORECASE)
_PARENT_HEADERS_SENT = re.compile(r"codex|opencode", re.IGNORECASE)
_NAMES = ("description", "task_name", "agent_name", "subagent_type", "agent_type")
_CALLS_REMEMBERED = 200
_THREADS_REMEMBERED = 10_000
# A shorter argument could be in a prompt by chance.
_TELLING = 12
# The rest of a system prompt may change from call to call.
_PROMPT_START = 200


@dataclass
class _Start:
    """A call that may have started a subagent."""

    call: ToolCall
    is_taken: bool = False

    @property
    def delegates(self) -> bool:
        return kind_of(self.call.name) == ToolKind.SUBAGENT

    def overlap(self, prompts: list[str]) -> int:
        """The length of its longest argument that is one of these, or, if it is known to delegate, is in one."""
        given = (text.strip() for text in strings_in(self.call.arguments) if len(text.strip()) >= _TELLING)
        found = (
            text for text in given if text in prompts or (self.delegates and any(text in each for each in prompts))
        )
        return max(map(len, found), default=0)


class Threads:
    def __init__(self, steps: Steps) -> None:
        self._steps = steps
        self._starts: deque[_Start] = deque(maxlen=_CALLS_REMEMBERED)
        self._lanes: dict[str, Record] = {}

    def note_reply(self, reply_id: str, calls: list[ToolCall], lane: Record) -> None:
        self._starts += map(_Start, calls)
        for name in filter(None, (reply_id, *(call.id for call in calls))):
            self._remember(name, lane)

    def lane_of(self, call: Call) -> Record:
        """The fields of a subagent's events; empty for the main agent."""
        headers, request = call.headers, call.request
        named = next((headers[own] for own, parent in _SUBAGENT_HEADERS if own in headers and parent in headers), "")
        if named:
            if named not in self._lanes:
                # A fork has its parent's history before its own task.
                self._remember(named, self._new_lane(strings_in(request.messages[-2:]), named))
            return self._lanes[named]
        if _PARENT_HEADERS_SENT.search(headers.get("user-agent", "")):
            return {}
        earlier = as_text(request.parameters.get("previous_response_id"))
        for name in (earlier, *(each.id for each in newest_messages(request.messages).calls)):
            if name in self._lanes:
                return self._lanes[name]
        sent = as_records(request.messages)
        opening = [read_message(each) for each in takewhile(lambda each: not is_from_model(each), sent)]
        thread = str(short_hash([each.text[:_PROMPT_START] if each.role == SYSTEM else each.text for each in opening]))
        if len(opening) == len(sent) and not earlier:
            self._remember(thread, self._new_lane([each.text.strip() for each in opening if each.role == USER], ""))
        return self._lanes.get(thread, {})

    def _remember(self, thread: str, lane: Record) -> None:
        if len(self._lanes) >= _THREADS_REMEMBERED:
            del self._lanes[next(iter(self._lanes))]
        self._lanes[thread] = lane

    def _new_lane(self, prompts: list[str], named: str) -> Record:
        if named:
            # Its call may have returned already, and its task may be encrypted.
            likely = [start for start in self._starts if start.delegates and not start.is_taken]
        else:
            likely = [
                start for start in self._starts if self._steps.is_running(start.call.id) and start.overlap(prompts)
            ]
        if not (start := max(likely, key=lambda each: (each.overlap(prompts), not each.is_taken), default=None)):
            return {"agentId": named, "parentActionId": named} if named else {}
        start.is_taken = True
        name = as_text(first_of(as_dict(start.call.arguments), *_NAMES)) or start.call.name
        return {"agentId": one_line(name, 80), "parentActionId": start.call.id}


def is_side_call(call: Call) -> bool:
    """A coding agent offers tools in every call but those for titles, routing and summaries."""
    return bool(_CODING_AGENTS.search(call.headers.get("user-agent", ""))) and not call.request.offers_tools
