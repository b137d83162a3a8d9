"""Decides which events a set of spans comes to. The result depends on the set alone, not on the order of arrival."""

from collections.abc import Iterable
from operator import attrgetter

import msgspec

from runreel.otlp.arrivals import ARGUMENTS, OWN
from runreel.otlp.conventions import Role
from runreel.otlp.meaning import Flaw, Outcome
from runreel.otlp.model_calls import ModelCall, model_calls_in
from runreel.otlp.nodes import Node
from runreel.otlp.owners import Owners
from runreel.otlp.tool_calls import Seen, Step, ToolCalls
from runreel.otlp.tree import Tree
from runreel.otlp.words import Words
from runreel.schema.event_types import EventType
from runreel.schema.events import AgentStatus
from runreel.schema.values import Record, present
from runreel.schema.warnings import warning

# In microseconds. A shorter call is over before anyone could watch it run, and is stored as one event.
_WATCHED = 500_000
_ENDINGS: dict[Outcome, AgentStatus] = {Outcome.DONE: "stopped", Outcome.FAILED: "error", Outcome.PAUSED: "waiting"}
# Stands for the `errorMsg` and `traceback` of a span's own event.
ERROR = "error"


class Draft(msgspec.Struct):
    """An event without its content."""

    id: str
    # The span whose `parts` are its content.
    node: Node
    parts: tuple[str, ...]
    fields: Record
    # Its time in microseconds, and what orders it among the events of that instant.
    order: tuple[int, int, str, int]

    @property
    def timestamp(self) -> int:
        return self.order[0] // 1000

    def is_like(self, other: "Draft") -> bool:
        mine, theirs = ((each.node.key, each.parts, each.timestamp, each.fields) for each in (self, other))
        return mine == theirs


def opening_id(trace_id: str) -> str:
    """The id of the event that says that a session holds this trace."""
    return f"{trace_id}:open"


def drafts_of(nodes: Iterable[Node]) -> list[Draft]:
    """In replay order. Settled spans count, but get none."""
    return sorted(
        (draft for draft in _Drafter(Tree(nodes)).drafts if not draft.node.is_settled), key=attrgetter("order")
    )


class _Drafter:
    def __init__(self, tree: Tree) -> None:
        self.drafts: list[Draft] = []
        self._tree = tree
        self._warned: set[Flaw] = set()
        calls = model_calls_in(tree)
        self._tools = ToolCalls(tree, calls)
        self._owners = Owners(tree, calls, self._tools)
        words = Words(tree, calls, self._owners)
        # A tool can start while the reply that asked for it still streams.
        self._reply_times = {call: call.closer.end for call in calls}
        # An input can be logged when its call ends.
        self._sent_times = {call.leader: min(call.leader.start, call.closer.start) for call in calls}
        for step in self._tools.steps:
            if step.asked and step.runs:
                call = step.asked.call
                self._reply_times[call] = max(
                    self._sent_times[call.leader], min(self._reply_times[call], step.runs[0].start)
                )
        self._add_prompts(words)
        for call in calls:
            self._add_call(call)
        for step in self._tools.steps:
            self._add_step(step)
        self._add_wrappers_replies(words)
        described = {draft.node for draft in self.drafts if OWN in draft.parts}
        for node in tree.nodes:
            if node not in described:
                self._add_plain(node)
        self._add_statuses()
        for node in tree.nodes:
            for flaw in node.flaws:
                self._add_warning(flaw, node)

    def _add(
        self, event_id: str, node: Node, parts: tuple[str, ...], at: int, fields: Record, since: Node | None = None
    ) -> None:
        """Of the events of one instant, those of the span that began first come first. `since` stands for that span."""
        since = since or node
        order = (at, since.start if since.role in (Role.MODEL, Role.TOOL) else at, since.key, len(self.drafts))
        self.drafts.append(Draft(event_id, node, parts, fields | self._owners.of(node), order))

    def _add_prompts(self, words: Words) -> None:
        for node, prompt, is_folded in words.prompts():
            event_id, chat = f"{node.prefix}:{prompt.id}", {"type": EventType.CHAT, "sender": "user"}
            at = self._sent_times.get(node, node.start)
            self._add(event_id, node, (f"prompt:{prompt.id}",), at, chat | present(folded=is_folded or None))
            if prompt.has_template:
                self._add(f"{event_id}:template", node, (f"template:{prompt.id}",), at, chat | {"folded": True})

    def _add_call(self, call: ModelCall) -> None:
        at, leader, speaker = self._reply_times[call], call.leader, call.speaker
        fields = present(
            type=EventType.LLM_CALL,
            callId=call.id,
            status="error" if call.has_failed else "success",
            model=call.model or None,
            usage=call.usage or None,
        )
        if call.closer is leader:
            self._add(call.id, leader, (OWN,), at, fields)
        else:
            opening = {"type": EventType.LLM_CALL, "callId": call.id, "status": "start"}
            self._add(call.id, leader, (OWN,), self._sent_times[leader], opening)
            self._add(f"{call.closer.key}:ended", call.closer, (OWN,), at, fields, leader)
        if call.shares_remainder:
            self._add_warning(Flaw.SHARED_USAGE, leader)
        if leader.role != Role.MODEL:
            return
        for number, mention in enumerate(speaker.provider_ran):
            event_id = f"{speaker.key}.{number}:provider"
            step = _step(mention.id or event_id, mention.name, "error" if mention.is_error else "success")
            self._add(
                event_id,
                speaker,
                (f"provider-ran:{number}",),
                at,
                step | {"callId": call.id, "providerRan": True},
                leader,
            )
        for number in range(len(speaker.replies)):
            self._add_reply(f"{call.id}:{number}", speaker, number, at, leader, {"callId": call.id})

    def _add_reply(self, stem: str, node: Node, number: int, at: int, since: Node, fields: Record) -> None:
        if node.replies[number].has_thought:
            self._add(
                f"{stem}:thought", node, (f"thought:{number}",), at, {"type": EventType.EXPLANATION} | fields, since
            )
        if node.replies[number].words:
            chat = {"type": EventType.CHAT, "sender": "assistant"}
            self._add(f"{stem}:reply", node, (f"reply:{number}",), at, chat | fields, since)

    def _add_wrappers_replies(self, words: Words) -> None:
        """An agent's span may list all that it said, with no times. Each came before the call that follows it."""
        runs = {run.ran.id: run for run in self._tools.by_span if run.ran and run.ran.id}
        for node, number in words.wrappers_replies():
            run = runs.get(node.replies[number].next_call)
            at = max(node.start, run.start - 1000) if run and node.contains(run) else node.end
            self._add_reply(f"{node.key}:{number}", node, number, at, node, {})

    def _add_step(self, step: Step) -> None:
        asked, told, action_id, name = step.asked, step.told, step.id, step.name
        given = step.mention.arguments if asked else ""
        at = self._reply_times[asked.call] if asked else 0
        if asked:
            fields = _step(action_id, name, "start") | {"callId": asked.call.id}
            self._add(_id_of(asked, "asked"), asked.node, (f"ask:{asked.number}",), at, fields, asked.call.leader)
        elif step.runs and self._is_watched(first := step.runs[0]):
            self._add(f"{first.key}:began", first, (ARGUMENTS,), first.start, _step(action_id, name, "start"))
            given = first.ran.arguments if first.ran else ""
        for run in step.runs:
            assert run.ran
            parts = (OWN,) if run.ran.arguments in (given, "") else (OWN, ARGUMENTS)
            self._add(
                f"{run.key}:ran",
                run,
                parts,
                max(at, run.end),
                _step(action_id, name, self._tools.outcome_of(run).value),
            )
            given = run.ran.arguments or given
        if told and not (step.runs and step.runs[-1].outcome != Outcome.PAUSED):
            parts = (f"told:{told.number}",) if given else (f"told:{told.number}", f"told-arguments:{told.number}")
            fields = _step(action_id, name, "error" if told.mention.is_error else "success")
            self._add(_id_of(told, "told"), told.node, parts, max(at, self._sent_times[told.node]), fields)
            # It comes before the prompt of the same input.
            self.drafts[-1].order = (*self.drafts[-1].order[:3], told.number - len(told.node.told))
        elif asked and (agent := step.agent):
            answer = (f"reply:{len(agent.replies) - 1}",) if agent.replies else ()
            fields = _step(action_id, name, agent.outcome.value) | self._owners.of(asked.node)
            order = agent.end, agent.end + 1, agent.key, 0
            self.drafts.append(Draft(f"{agent.key}:ran", agent, answer, fields, order))

    def _is_watched(self, run: Node) -> bool:
        return run.key in self._tree.children or run.end - run.start >= _WATCHED

    def _add_plain(self, node: Node) -> None:
        is_retrieval = node.role == Role.RETRIEVAL
        fields = present(
            type=EventType.RETRIEVAL if is_retrieval else EventType.SPAN,
            name=node.name,
            folded=None if is_retrieval else True,
            model=node.model or None,
            totalUsage=node.usage or None,
        )
        step = self._tools.by_span.get(node)
        has_own_arguments = step and node.ran and node.ran.arguments != step.mention.arguments
        self._add(f"{node.key}:span", node, (OWN, ARGUMENTS) if has_own_arguments else (OWN,), node.end, fields)

    def _add_statuses(self) -> None:
        def add(event_id: str, node: Node, parts: tuple[str, ...], state: AgentStatus, rank: int) -> None:
            fields = {"type": EventType.STATUS_UPDATE, "agentStatus": state}
            self.drafts.append(Draft(event_id, node, parts, fields, (node.end, rank, node.key, 0)))

        firsts: dict[str, Node] = {}
        for node in sorted(self._tree.nodes, key=attrgetter("end")):
            firsts.setdefault(node.trace_id, node)
        for trace_id, node in firsts.items():
            add(opening_id(trace_id), node, (), "running", node.start + 1 if node.end > node.start else 0)
            self.drafts[-1].fields["folded"] = True
        paused = {node.trace_id for node in self._tree.nodes if node.outcome == Outcome.PAUSED}
        for node in filter(self._tree.is_root, self._tree.nodes):
            outcome = Outcome.PAUSED if node.outcome == Outcome.DONE and node.trace_id in paused else node.outcome
            add(
                f"{node.key}:status",
                node,
                (ERROR,) if outcome == Outcome.FAILED else (),
                _ENDINGS[outcome],
                node.end + 1,
            )
            # Where each call is a trace of its own, one that asks for tools is not the end of a turn.
            if node.asks and outcome == Outcome.DONE:
                self.drafts[-1].fields["folded"] = True

    def _add_warning(self, flaw: Flaw, node: Node) -> None:
        if flaw not in self._warned:
            self._warned.add(flaw)
            fields = warning(flaw.value, flaw.text, 0)
            del fields["timestamp"]
            self.drafts.append(
                Draft(fields.pop("id"), node, (), fields, (node.end, node.end, node.key, len(self.drafts)))
            )


def _step(action_id: str, name: str, status: str) -> Record:
    return present(type=EventType.TOOL_USED, actionId=action_id, tool=name or None, status=status)


def _id_of(seen: Seen, how: str) -> str:
    return f"{seen.node.key}.{seen.number}:{how}"
