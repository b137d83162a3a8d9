"""Works out, without writing, what some spans add to each session and take from it."""

from collections import defaultdict
from collections.abc import Iterable
from dataclasses import dataclass
from uuid import UUID

from django.db.models import Q

from events_app.db import lookups
from events_app.ingest.traces.stored import StoredSpans
from runreel.otlp.arrivals import Arrival
from runreel.otlp.conventions import Role
from runreel.otlp.drafts import opening_id
from runreel.otlp.homes import homes_of
from runreel.otlp.nodes import Node
from runreel.otlp.revising import Transcript
from runreel.schema.events import RawEvent
from runreel.schema.hashes import event_id_hash
from runreel.schema.retractions import retractions
from sessions_app.access import as_uuid
from sessions_app.models import FormerName, Project, Session


@dataclass
class MergeFirst(Exception):
    """All of a session turns out to be a part of the conversation that has this name."""

    source: Session
    name: str


def openings_of(trace_ids: Iterable[str]) -> list[tuple[str, UUID]]:
    """Each trace with each session, of any project, that holds a part of it."""
    by_hash = {event_id_hash(opening_id(trace_id)): trace_id for trace_id in trace_ids}
    return list(
        dict.fromkeys((by_hash[id_hash], session_id) for id_hash, session_id in lookups.sessions_with_status(by_hash))
    )


class Sorting:
    def __init__(self, project: Project, traces: dict[str, list[Arrival]]) -> None:
        self._traces = traces
        self.openings = openings_of(traces)
        # By every name that leads to them.
        self.sessions = _sessions_named(project, self.names, [session_id for _, session_id in self.openings])
        by_id = {session.pk: session for session in self.sessions.values()}
        self._holders: dict[str, list[str]] = defaultdict(list)
        for trace_id, session_id in self.openings:
            if session_id in by_id:
                self._holders[trace_id].append(by_id[session_id].external_id)
        self._arriving: dict[str, list[Arrival]] = defaultdict(list)
        self._leaving: dict[str, set[Node]] = defaultdict(set)
        self._stored: dict[str, StoredSpans] = {}

    @property
    def names(self) -> set[str]:
        """Those that these spans could give a session."""
        return {node.conversation or node.trace_id for each in self._traces.values() for node, _ in each}

    def events(self) -> list[RawEvent]:
        for trace_id, arrivals in self._traces.items():
            self._sort(trace_id, arrivals)
        events = [event for name in {**self._arriving, **self._leaving} for event in self._revise(name)]
        # Where one trace holds several conversations, they all end with it.
        ends = [event for event in events if event.get("agentStatus") in ("stopped", "error")]
        shared = ((end, name) for end in ends for name in self._holders[end["traceId"]] if name != end["sessionId"])
        return events + [end | {"sessionId": name} for end, name in shared]

    def _sort(self, trace_id: str, arrivals: list[Arrival]) -> None:
        for node, _ in arrivals:
            if node.conversation in self.sessions:
                node.conversation = self.sessions[node.conversation].external_id
        holders = self._holders[trace_id]
        named = (node.conversation for node, _ in sorted(arrivals, key=lambda each: each.node.order) if node.is_named)
        names = [name for name in dict.fromkeys([*holders, *named]) if name != trace_id]
        if names and trace_id in holders:
            raise MergeFirst(self.sessions[trace_id], names[0])
        if len(names) > 1:
            self._share_out(trace_id, arrivals, names[0])
        else:
            own = self.sessions[trace_id].external_id if trace_id in self.sessions else trace_id
            self._arriving[names[0] if names else own] += arrivals

    def _share_out(self, trace_id: str, arrivals: list[Arrival], fallback: str) -> None:
        new = [node for node, _ in arrivals]
        held = {
            name: self._stored_in(name, [node for each in self._traces.values() for node, _ in each])
            for name in self._holders[trace_id]
        }
        known = {
            node.key: node for spans in held.values() for node in spans.transcript.nodes if node.trace_id == trace_id
        }
        homes = homes_of(list(({node.key: node for node in new} | known).values()), fallback)
        for name, spans in held.items():
            moving = [node for node in spans.transcript.nodes if homes.get(node, name) != name]
            if spans.is_whole and len(moving) == len(spans.transcript.nodes) and len({homes[n] for n in moving}) == 1:
                raise MergeFirst(self.sessions[name], homes[moving[0]])
            for arrival in spans.transcript.recall([node for node in moving if not node.is_settled]):
                self._leaving[name].add(arrival.node)
                self._arriving[homes[arrival.node]].append(arrival)
        for arrival in arrivals:
            stored = known.get(arrival.node.key)
            if not stored or stored.is_settled:
                self._arriving[stored.conversation if stored else homes[arrival.node]].append(arrival)
        self._holders[trace_id] = list(dict.fromkeys(homes.values()))

    def _stored_in(self, name: str, new: list[Node]) -> StoredSpans:
        if name not in self._stored:
            self._stored[name] = StoredSpans(self.sessions[name], new)
        return self._stored[name]

    def _revise(self, name: str) -> list[RawEvent]:
        arriving, leaving, transcript, stale = self._arriving[name], self._leaving[name], Transcript(name), set[str]()
        if name in self.sessions:
            stored = self._stored_in(name, [node for node, _ in arriving])
            arriving, transcript = [each for each in arriving if not stored.has(each.node)], stored.transcript
            replaced, stale = stored.replaced_by([node for node, _ in arriving])
            leaving |= replaced
            # With only some of its calls in view, an agent's total would seem to leave a remainder.
            for node in (node for node, _ in arriving if node.role == Role.AGENT and not stored.has_end):
                node.usage = {}
        if not (arriving or leaving):
            return []
        revision = transcript.revise(arriving, leaving, stale)
        time = max(node.end for node in (*(node for node, _ in arriving), *leaving)) // 1000
        return [*retractions(name, revision.retracted, time), *revision.events]


def _sessions_named(project: Project, names: set[str], ids: list[UUID]) -> dict[str, Session]:
    uuids = {name: as_id for name in names if (as_id := as_uuid(name))}
    former = dict(FormerName.objects.filter(name__in=names, session__project=project).values_list("name", "session"))
    wanted = Q(external_id__in=names) | Q(pk__in=[*ids, *uuids.values(), *former.values()])
    by_id = {session.pk: session for session in project.sessions.filter(wanted)}
    found = {name: by_id[key] for name, key in former.items() if key in by_id}
    found |= {session.external_id: session for session in by_id.values()}
    return found | {name: by_id[key] for name, key in uuids.items() if key in by_id}
