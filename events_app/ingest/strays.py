"""A subagent's log that was imported without its parent's is a stray session, until the parent's has its events too."""

from events_app.db import session_rows
from events_app.live import changes
from events_app.models import Comment
from events_app.storage.log import standing, stored_events
from runreel.errors import Unavailable
from runreel.schema.hashes import event_id_hash
from runreel.schema.values import as_list
from sessions_app import sessions
from sessions_app.access import named
from sessions_app.models import Project, Scrub, Session
from sessions_app.writing import write_transaction

# In a session's metadata: the names of the strays that it took in.
_ABSORBED = "absorbedSessions"
_EVENTS_A_PAGE = 500


def has_absorbed(session: Session, name: str) -> bool:
    """What is still sent under that name has the stray's ids, which mean other events here."""
    return name in as_list(session.metadata.get(_ABSORBED))


def absorb(project: Project, target_name: str, name: str) -> None:
    found = named(project.sessions.all(), name)
    if not (found and found.external_id == name and found.metadata.get("parentSession")):
        return
    with write_transaction():
        locked = {each: session_rows.locked(project, each) for each in sorted((name, target_name))}
        stray, target = locked[name], locked[target_name]
        if not (stray and target) or stray == target or not (copies := _copies(stray, target)):
            return
        if Scrub.RUNNING in (stray.scrub_state, target.scrub_state):
            raise Unavailable("A string is being scrubbed from this subagent's session. Import it again in a moment.")
        positions = {seq: (time, copy) for seq, (time, copy, _) in copies.items()}
        sessions.merged.send(Session, source=stray, target=target, positions=positions)
        for comment in Comment.objects.filter(session=stray):
            _, comment.seq, comment.row = copies[min(copies, key=lambda seq: abs(seq - comment.seq))]
            comment.session = target
            comment.save()
        # The stray's title and metadata describe the subagent, and not the run.
        stray.title_is_given = False
        stray.metadata = {}
        target.metadata[_ABSORBED] = [*as_list(target.metadata.get(_ABSORBED)), name]
        sessions.absorb(target, stray)
        changes.announce(target.pk)


def _copies(stray: Session, target: Session) -> dict[int, tuple[int, int, int]]:
    """By the seqs of the stray's events: the time, seq and row of each in the target."""
    copies, last = {}, 0
    while page := stored_events(standing(stray).filter(seq__gt=last).order_by("seq")[:_EVENTS_A_PAGE], ""):
        seqs = {event_id_hash(f"{stray.external_id}/{event['id']}"): event["seq"] for event, _ in page}
        found = standing(target).filter(id_hash__in=seqs).order_by("seq")
        for id_hash, time, seq, row in found.values_list("id_hash", "timestamp", "seq", "row"):
            copies[seqs[id_hash]] = (time, seq, row)
        last = page[-1].event["seq"]
    return copies
