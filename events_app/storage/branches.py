"""Where a stored session went back."""

from django.db.models import QuerySet

from events_app.models import Event
from events_app.storage.log import REPLAY_ORDER, standing, stored_events
from runreel.analysis.branches import Branch, branches_among
from runreel.schema.event_types import RowKind
from runreel.schema.events import Position
from runreel.schema.hashes import event_id_hash
from runreel.schema.values import as_text
from sessions_app.models import Session

_IDS_A_QUERY = 500


def stored_branches(session: Session, events: QuerySet[Event]) -> list[Branch]:
    """Those among these events, as positions only. One in a clip can go back to before the clip."""
    found = stored_events(events.filter(kind=RowKind.BRANCH), "")
    wanted = list({event_id_hash(as_text(event.get("after"))) for event, _ in found})
    firsts: dict[int, Position] = {}
    for at in range(0, len(wanted), _IDS_A_QUERY):
        named = standing(session).filter(id_hash__in=wanted[at : at + _IDS_A_QUERY])
        for id_hash, timestamp, seq in named.values_list("id_hash", *REPLAY_ORDER):
            firsts[id_hash] = min(firsts.get(id_hash, (timestamp, seq)), (timestamp, seq))
    return branches_among(found, lambda event_id: firsts.get(event_id_hash(event_id)))
