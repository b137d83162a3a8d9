"""Provisional events stand in for a fuller record of the same run, and never stay beside it."""

from events_app.storage.log import standing, stored_events
from runreel.schema.event_types import EventType
from sessions_app.models import Session

_EVENTS_A_PAGE = 500


def has_fuller_record(session: Session) -> bool:
    """Whether its main agent's events begin with one that is not provisional."""
    own = standing(session).filter(lane=0).exclude(type=EventType.WARNING).order_by("seq")
    return any(event.get("provisional") is not True for event, _ in stored_events(own[:1], ""))


def provisional_seqs(session: Session) -> set[int]:
    found: set[int] = set()
    if not session.last_seq or has_fuller_record(session):
        return found
    last = 0
    while page := stored_events(standing(session).filter(seq__gt=last).order_by("seq")[:_EVENTS_A_PAGE], ""):
        found.update(event["seq"] for event, _ in page if event.get("provisional") is True)
        last = page[-1].event["seq"]
    return found
