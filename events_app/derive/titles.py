"""The title of a session that went back."""

from events_app.derive.totals import TITLE_LENGTH
from events_app.storage.branches import Undone
from events_app.storage.log import REPLAY_ORDER, standing, stored_events
from runreel.analysis.text import chat_text
from runreel.schema.event_types import RowKind
from runreel.schema.values import one_line
from sessions_app.models import Session


def retitle(session: Session) -> None:
    """Its first prompt that was not undone or, with none, its first."""
    if session.title_is_given or not session.has_branches:
        return
    events = standing(session)
    first = events.filter(kind=RowKind.USER, folded=False).order_by(*REPLAY_ORDER).values_list("seq", flat=True)[:1]
    for seq in [*Undone(session, events).prompts_left(), *first]:
        [(event, _)] = stored_events(events.filter(seq=seq), "")
        if title := one_line(chat_text(event), TITLE_LENGTH):
            session.title, session.title_time = title, event["timestamp"]
            return
