"""Corrects a session that an older reader made, as its log is imported again.

What the old reader stored is at or below `session.reread_seq`. Such an event stays if it comes again unchanged. If its
id comes with other content, that takes its place, where it would otherwise be a revision of it.
"""

from collections import defaultdict
from collections.abc import Collection, Iterator, Sequence
from copy import copy
from itertools import islice
from typing import NamedTuple

from events_app.db import calls
from events_app.derive import retracting
from events_app.derive.costs import set_costs
from events_app.derive.totals import count_calls
from events_app.ingest.prepare import Prepared
from events_app.models import Event, ModelCall
from events_app.storage.log import fill_in, not_retracted, stored_events
from runreel.schema.event_types import EventType
from runreel.schema.events import EventData
from runreel.schema.hashes import call_id_hash, event_id_hash
from runreel.schema.values import encode
from sessions_app.models import Session

_SCRUBBED = b"[REDACTED:hidden]"
_EVENTS_READ = 100


class _Version(NamedTuple):
    seq: int
    digest: int
    timestamp: int
    stands: bool


def make_way(session: Session, batch: Sequence[Prepared]) -> tuple[list[Prepared], set[int]]:
    """Retracts what the batch replaces. Gives the events to store, and the seqs that must not count as duplicates."""
    sent: dict[int, list[Prepared]] = defaultdict(list)
    for prepared in batch:
        # An export holds events as they were stored, not as a reader made them.
        if "exportedSeq" not in prepared.event:
            sent[event_id_hash(prepared.event["id"])].append(prepared)
    stored = _versions(session, sent.keys())
    old = {
        id_hash: [each for each in versions if each.stands and each.seq <= session.reread_seq]
        for id_hash, versions in stored.items()
    }
    outdated = _changed(sent, old) | _overtaken(batch, old, _time_left_off_at(session))
    kept = _with_scrubbed_text(session, outdated, sent)
    gone = {seq for seq, id_hash in outdated.items() if id_hash not in kept}
    if gone:
        retracting.retract(session, gone)
    _reprice(session, {call_id_hash(each.event) for each in batch if each.event["type"] == EventType.LLM_CALL} - {0})
    for id_hash, versions in old.items():
        for prepared in sent[id_hash]:
            # A time that the reader made up depends on when the file was last written.
            if versions and prepared.event.get("timeEstimated") is True:
                prepared.event["timestamp"] = versions[0].timestamp
    revived = {seq for versions in stored.values() for seq in _needed_again(versions, gone, session.reread_seq)}
    return [each for each in batch if event_id_hash(each.event["id"]) not in kept], revived


def _reprice(session: Session, id_hashes: set[int]) -> None:
    """A call whose events stay was priced by the rules of its day."""
    before = calls.load_by_id(ModelCall, session, id_hashes)[0] if id_hashes else []
    after = list(map(copy, before))
    set_costs(after)
    if after != before:
        count_calls(session, before, sign=-1)
        count_calls(session, after)
        calls.save(session, after, are_new=False)
        session.rewrites += 1


def _versions(session: Session, id_hashes: Collection[int]) -> dict[int, list[_Version]]:
    events = Event.objects.filter(session=session, id_hash__in=list(id_hashes)).annotate(stands=not_retracted())
    found = defaultdict(list)
    for id_hash, *columns in events.values_list("id_hash", *_Version._fields):
        found[id_hash].append(_Version(*columns))
    return {id_hash: sorted(versions) for id_hash, versions in found.items()}


def _changed(sent: dict[int, list[Prepared]], old: dict[int, list[_Version]]) -> dict[int, int]:
    """By seq, the id of each old event that the reader no longer makes so."""
    return {
        version.seq: id_hash
        for id_hash, versions in old.items()
        for version in versions
        if all(version.digest != prepared.digest for prepared in sent[id_hash])
    }


def _time_left_off_at(session: Session) -> int | None:
    """Of the last new event, since a batch can end within a millisecond. Each import begins at the first time."""
    last = Event.objects.filter(session=session, seq=session.last_seq, seq__gt=session.reread_seq)
    return last.filter(timestamp__gt=session.first_time or 0).values_list("timestamp", flat=True).first()


def _overtaken(batch: Sequence[Prepared], old: dict[int, list[_Version]], time: int | None) -> dict[int, int]:
    """Events of one millisecond are ordered by seq, so those that follow a new one there are stored anew too."""
    found = {}
    for prepared in batch:
        id_hash = event_id_hash(prepared.event["id"])
        same = next((each for each in old.get(id_hash, ()) if each.digest == prepared.digest), None)
        if same is None:
            time = None if "exportedSeq" in prepared.event else prepared.event["timestamp"]
        elif same.timestamp == time:
            found[same.seq] = id_hash
        else:
            time = None
    return found


def _with_scrubbed_text(session: Session, outdated: dict[int, int], sent: dict[int, list[Prepared]]) -> set[int]:
    """The ids whose replacement would bring back what a scrub removed."""
    ids = set()
    for event in _whole_events(session, iter(outdated)):
        id_hash, masks = outdated[event["seq"]], encode(event).count(_SCRUBBED)
        if masks and all(encode(each.event).count(_SCRUBBED) < masks for each in sent[id_hash]):
            ids.add(id_hash)
    return ids


def _whole_events(session: Session, seqs: Iterator[int]) -> Iterator[EventData]:
    while some := list(islice(seqs, _EVENTS_READ)):
        placed = stored_events(Event.objects.filter(session=session, seq__in=some), "")
        fill_in(session, placed, whole=True, inputs=True)
        yield from (event for event, _ in placed)


def _needed_again(versions: list[_Version], gone: set[int], reread_seq: int) -> list[int]:
    """An id's revisions can come in several batches, of which the first has retracted those that the next brings."""
    if not any(each.stands for each in versions):
        return []
    latest = max((each.timestamp for each in versions if each.stands and each.seq not in gone), default=-1)
    lost = [each.seq for each in versions if not each.stands and each.seq <= reread_seq and each.timestamp > latest]
    return lost + [each.seq for each in versions if each.seq in gone]
