"""Where a stored session went back, and what that undid."""

from collections.abc import Iterator

from django.db.models import QuerySet

from events_app.models import Event
from events_app.storage.log import REPLAY_ORDER, standing, stored_events
from runreel.analysis.branches import Branch, UndoneRows, branches_among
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


class Undone(UndoneRows):
    """Among some of a session's stored events."""

    def __init__(self, session: Session, events: QuerySet[Event]) -> None:
        super().__init__(stored_branches(session, events), self._stored_start)
        self._events = events

    def _stored_start(self, row: int) -> tuple[int, Position] | None:
        first = min(self._events.filter(row=row).values_list(*REPLAY_ORDER, "lane"), default=None)
        return (first[2], first[:2]) if first else None

    def prompts_left(self) -> Iterator[int]:
        """The seqs of the prompts that were not undone, in replay order. None are listed if nothing went back."""
        prompts = self._events.filter(kind=RowKind.USER, folded=False).order_by(*REPLAY_ORDER)
        for lane, timestamp, seq in prompts.values_list("lane", *REPLAY_ORDER) if self._paths else ():
            if not self.holds(lane, (timestamp, seq)):
                yield seq
