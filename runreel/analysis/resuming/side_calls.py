"""Tells a run's main conversation from its side calls, such as those for titles, routing, grades and summaries.

docs/resuming.md states the rule.
"""

from collections import defaultdict, deque
from collections.abc import Sequence
from dataclasses import dataclass, field

from runreel.analysis.resuming.input_sketches import Sketch
from runreel.messages.message import ASSISTANT, USER
from runreel.schema.events import Position

_CALLS_TRIED = 8
# A shorter reply could begin another by chance.
_TELLING = 20


@dataclass(eq=False, slots=True)
class Exchange:
    """What a model call was sent, and what it answered."""

    at: Position
    model: str = ""
    # Its system prompt's first line, or else its first words. Calls that share this are one agent's.
    agent: str = ""
    prompt: Sketch | None = None
    # The first and the last messages after the system prompt.
    first: Sketch | None = None
    latest: list[Sketch] = field(default_factory=list)
    # Whether the provider held its earlier messages.
    is_continuation: bool = False
    # Whether its last message was also recorded as the user's own.
    is_prompted: bool = False
    tools_offered: int = 0
    is_tool_forced: bool = False
    reply: str = ""
    reply_length: int = 0
    calls: frozenset[int] = frozenset()
    # When the last of the steps that followed it ended, and whether any did.
    steps_end: Position | None = None
    has_finished_step: bool = False
    parent: "Exchange | None" = None
    children: list["Exchange"] = field(default_factory=list)
    # Whether a later call was sent its reply as the assistant's turn.
    is_kept: bool = False

    @property
    def asks_anew(self) -> bool:
        return self.latest[-1].role == USER and not self.latest[-1].has_results

    @property
    def asks_for_side_work(self) -> bool:
        return self.asks_anew and not self.is_prompted and self.latest[-1].speaks_of_side_work

    @property
    def sounds_aside(self) -> bool:
        return self.asks_for_side_work or bool(self.prompt and self.prompt.speaks_of_side_work)

    @property
    def has_tools(self) -> bool:
        """A single tool is also how a side call asks for an answer in JSON."""
        count = self.tools_offered or bool(self.calls)
        return count > 0 and not self.is_tool_forced and not (count == 1 and self.sounds_aside)


def main_calls(calls: Sequence[Exchange]) -> set[Exchange]:
    """`calls` are in order, and each has some of its input."""
    _link(calls)
    groups = _conversations(calls)
    conversations = list({id(group): group for group in groups.values()}.values())
    working = {id(each) for each in conversations if _goes_on(each) or any(map(_has_choice_of_tools, each))}
    if not working:
        return {call for likeliest in sorted(conversations, key=_likelihood)[-1:] for call in likeliest}
    main: set[Exchange] = set()
    last: Exchange | None = None
    busy_until: Position | None = None
    for call in calls:
        group = groups[call]
        # One that begins while the agent waits for a tool is that tool's own.
        is_nested = last is not None and (call.at < busy_until if busy_until else bool(last.calls))
        if call is group[0] and id(group) in working and (last is None or (_goes_on(group) and not is_nested)):
            main.update(group)
        if call in main:
            last, busy_until = call, call.steps_end
    return main


def _link(calls: Sequence[Exchange]) -> None:
    """Give each call the earlier one that it carries on from."""
    by_last: dict[int, deque[Exchange]] = defaultdict(lambda: deque(maxlen=_CALLS_TRIED))
    by_tool_call: dict[int, Exchange] = {}
    for call in calls:
        for at in reversed(range(len(call.latest))):
            message, following = call.latest[at], call.latest[at + 1 :]
            earlier = sorted(
                by_last.get(message.mark, ()) if following else (), key=lambda each: each.agent != call.agent
            )
            asker = next((by_tool_call[mark] for mark in sorted(message.calls) if mark in by_tool_call), None)
            kept = asker or next((each for each in earlier if _is_reply_among(each, following)), None)
            # Some agents reword a reply, and some logs lack it.
            call.parent = kept or next(
                (each for each in earlier if each.agent == call.agent or not (each.reply or each.calls)), None
            )
            if call.parent:
                call.parent.is_kept |= kept is not None
                call.parent.children.append(call)
                break
        by_last[call.latest[-1].mark].appendleft(call)
        by_tool_call |= dict.fromkeys(call.calls, call)


def _is_reply_among(call: Exchange, messages: list[Sketch]) -> bool:
    said = [message.opening for message in messages if message.role == ASSISTANT and message.opening]
    is_telling = len(call.reply) >= _TELLING
    return any(text.startswith(call.reply) if is_telling else text == call.reply for text in said)


def _conversations(calls: Sequence[Exchange]) -> dict[Exchange, list[Exchange]]:
    groups: dict[Exchange, list[Exchange]] = {}
    by_agent: dict[str, Exchange] = {}
    # Those that called a tool, by their first message, which is all that some handoffs pass on.
    by_task: dict[int, Exchange] = {}
    previous = None
    for call in calls:
        own, task = by_agent.get(call.agent), call.first.mark if call.first else 0
        if call.is_continuation and (earlier := own if call.prompt else previous):
            earlier.is_kept = True
        elif call.parent and (
            call.is_kept or _carries_on(call, call.parent, own is None or groups[own] is groups[call.parent])
        ):
            earlier = call.parent
        elif own:
            earlier = own if call.is_kept or not _steps_aside(call, own) else None
        else:
            earlier = by_task.get(task) if call.has_tools else None
        groups[call] = groups[earlier] if earlier else []
        groups[call].append(call)
        if earlier or not own:
            by_agent[call.agent] = call
        if call.has_tools and call.calls:
            by_task[task] = call
        if not (previous and call.sounds_aside and groups[call] is not groups[previous]):
            previous = call
    return groups


def _carries_on(call: Exchange, parent: Exchange, is_free: bool) -> bool:
    """For a call that has its parent's history. `is_free` says that its agent is in no other conversation."""
    if call.agent == parent.agent:
        return not _steps_aside(call, parent)
    if not is_free or any(other.is_kept or other.agent == parent.agent for other in parent.children):
        return False
    if call.has_tools or call.latest[-1].has_results:
        return True
    is_like_parent = call.model == parent.model and not parent.tools_offered
    return call.asks_anew and not call.sounds_aside and (call.is_prompted or is_like_parent)


def _steps_aside(call: Exchange, earlier: Exchange) -> bool:
    """Whether an agent's call is one for side work, though it has the system prompt of its earlier one."""
    if call.has_tools or not call.asks_anew or call.is_prompted:
        return False
    if earlier.tools_offered and earlier.has_tools:
        return True
    is_set_apart = call.parent is None or call.model != earlier.model or call.prompt != earlier.prompt
    return is_set_apart and call.sounds_aside and not earlier.sounds_aside


def _goes_on(conversation: list[Exchange]) -> bool:
    return any(call.is_kept or (call.has_finished_step and call.has_tools) for call in conversation)


def _has_choice_of_tools(call: Exchange) -> bool:
    return call.has_tools and call.tools_offered > 1


def _likelihood(conversation: list[Exchange]) -> tuple[int, ...]:
    """Of being the main one, among single questions and answers."""
    return (
        not conversation[0].sounds_aside,
        any(call.is_prompted for call in conversation),
        any(call.has_tools for call in conversation),
        any(call.parent in conversation[:_CALLS_TRIED] for call in conversation),
        max(call.reply_length for call in conversation),
    )
