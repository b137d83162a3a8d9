"""Where a stored session went back, and what that undid."""

from collections.abc import Iterator

from django.db.models import QuerySet

from events_app.models import Event
from events_app.storage.log import REPLAY_ORDER, standing, stored_events
from runreel.analysis.branches import Branch, Path, branches_among
from runreel.schema.event_types import RowKind
from runreel.schema.events import Position
from runreel.schema.hashes import event_id_hash
from runreel.schema.values import as_text
from sessions_app.models import Session

_IDS_A_QUERY = 500


def stored_branches(session: Session, events: QuerySet[Event]) -> list[Branch]:
    """Those among these events, as positions only. One in a clip can go back to before the clip."""
    if not session.has_branches:
        return []
    found = stored_events(events.filter(kind=RowKind.BRANCH), "")
    wanted = list({event_id_hash(as_text(event.get("after"))) for event, _ in found})
    firsts: dict[int, Position] = {}
    for at in range(0, len(wanted), _IDS_A_QUERY):
        named = standing(session).filter(id_hash__in=wanted[at : at + _IDS_A_QUERY])
        for id_hash, timestamp, seq in named.values_list("id_hash", *REPLAY_ORDER):
            firsts[id_hash] = min(firsts.get(id_hash, (timestamp, seq)), (timestamp, seq))
    return branches_among(found, lambda event_id: firsts.get(event_id_hash(event_id)))


class Undone:
    """What the branches among some events leave off the path to their end."""

    def __init__(self, session: Session, events: QuerySet[Event]) -> None:
        self._events = events
        branches = stored_branches(session, events)
        self._paths = {lane: Path(branches, lane) for lane in {branch.lane for branch in branches}}
        self._lanes = {0: False}

    def holds(self, lane: int, began: Position) -> bool:
        """For a row. A subagent's work is undone with the call that started it."""
        if not self._paths:
            return False
        return (lane in self._paths and not self._paths[lane].holds(began)) or self._holds_lane(lane)

    def _holds_lane(self, lane: int) -> bool:
        if lane not in self._lanes:
            # Set first, since calls can name each other as parents.
            self._lanes[lane] = False
            if first := min(self._events.filter(row=lane).values_list(*REPLAY_ORDER, "lane"), default=None):
                self._lanes[lane] = self.holds(first[2], first[:2])
        return self._lanes[lane]

    def prompts_left(self) -> Iterator[int]:
        """The seqs of the prompts that were not undone, in replay order. None are listed if nothing went back."""
        prompts = self._events.filter(kind=RowKind.USER, folded=False).order_by(*REPLAY_ORDER)
        for lane, timestamp, seq in prompts.values_list("lane", *REPLAY_ORDER) if self._paths else ():
            if not self.holds(lane, (timestamp, seq)):
                yield seq
