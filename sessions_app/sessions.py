"""Creating, describing and deleting sessions."""

import uuid
from contextlib import suppress
from datetime import timedelta

from django.contrib.auth.models import User
from django.db import IntegrityError, transaction
from django.dispatch import Signal
from django.utils import timezone
from django.utils.crypto import salted_hmac

from runreel.redaction import Redactor, redactor_for
from runreel.schema.events import MAX_NAME_LENGTH
from runreel.schema.provenance import COLUMNS
from runreel.schema.timestamps import now_ms
from runreel.schema.values import Record, one_line
from sessions_app import audit
from sessions_app.access import as_uuid, named
from sessions_app.audit_words import Action, Source
from sessions_app.models import MAX_TITLE_LENGTH, FormerName, Project, Session, Status
from sessions_app.provenance import PROVENANCE_FIELDS
from sessions_app.writing import lock, write_transaction

_USUAL_DELETION = timedelta(seconds=5)

# Sent within the transaction, with `session`, so that other apps can drop their copies of the old title.
retitled = Signal()
# Both with `session`: within the transaction that marks it as deleted; and outside any, to remove its rows in pieces.
deleted, purging = Signal(), Signal()
# Within the transaction, with `source`, `target` and `positions`: where each event of the one now is, by its old seq.
merged = Signal()


def masked_identifier(redactor: Redactor, identifier: str) -> str:
    """An id with any secret masked. A keyed suffix keeps two such ids apart."""
    masked = redactor.text(identifier)
    if masked == identifier:
        return identifier
    suffix = salted_hmac("identifier", identifier, algorithm="sha256").hexdigest()[:16]
    return f"{masked[: MAX_NAME_LENGTH - len(suffix) - 1]}-{suffix}"


def create_unless_taken(project: Project, creator: User | None, external_id: str) -> Session | None:
    """Within a write transaction. None if another writer made it first. `external_id` must already be masked."""
    # A name that is a UUID is the id too, unless another project's session has that.
    for session_id in filter(None, (as_uuid(external_id), uuid.uuid4())):
        with suppress(IntegrityError), transaction.atomic():
            return Session.objects.create(id=session_id, project=project, creator=creator, external_id=external_id)
    return None


def open_session(project: Project, creator: User | None, session_id: str) -> tuple[Session, bool]:
    """The session of this name, and whether it is new."""
    name = masked_identifier(redactor_for(project.redaction_policy), session_id)
    with write_transaction():
        while (session := named(project.sessions.all(), name)) is None:
            if created := create_unless_taken(project, creator, name):
                return created, True
    return session, False


def describe(session: Session, given: Record) -> Session:
    """Apply validated fields of `SessionFields`. Metadata is merged, and a null removes its key."""
    redactor = redactor_for(session.project.redaction_policy)
    fields = redactor.value(dict(given))
    with write_transaction():
        session = lock(session)
        changes = _title_changes(session, fields)
        if given.get("readerVersion", 0) > session.reader_version:
            changes |= {"reader_version": given["readerVersion"], "reread_seq": session.last_seq}
        if fields.get("imported"):
            changes["import_time"] = now_ms()
        if "agentTaskMode" in fields:
            changes["agent_task_mode"] = fields["agentTaskMode"][:MAX_TITLE_LENGTH]
        if "tags" in fields:
            changes["tags"] = list(dict.fromkeys(fields["tags"]))
        if "pinned" in fields:
            changes["pinned"] = fields["pinned"]
        if "metadata" in fields:
            merged = session.metadata | fields["metadata"]
            changes["metadata"] = {name: value for name, value in merged.items() if value is not None}
        if fields.get("ended") and session.status in (Status.RUNNING, Status.STALE):
            changes |= {"status": Status.STOPPED, "review_due": session.next_review()}
        if "continues" in fields:
            earlier = given["continues"] or {}
            changes["continues_name"] = masked_identifier(redactor, earlier.get("sessionId", ""))
            changes["continues_seq"] = earlier.get("seq")
        for name in COLUMNS.keys() & given.keys():
            # Two users whose ids are masked stay two.
            session.give(COLUMNS[name], masked_identifier(redactor, given[name] or ""))
            changes |= {column: getattr(session, column) for column in PROVENANCE_FIELDS}
        for name, value in changes.items():
            setattr(session, name, value)
        session.save(update_fields=changes)
        if "title" in changes:
            retitled.send(Session, session=session)
    return session


def _title_changes(session: Session, fields: Record) -> Record:
    """A title from a log never replaces one that a person gave."""
    if "title" in fields:
        title = one_line(fields["title"], MAX_TITLE_LENGTH)
        return {"title": title, "title_is_given": bool(title), "title_is_logged": False}
    if "logTitle" in fields and (session.title_is_logged or not session.title_is_given):
        title = one_line(fields["logTitle"], MAX_TITLE_LENGTH)
        return {"title": title, "title_is_given": True, "title_is_logged": True}
    return {}


def rename(session: Session, name: str) -> None:
    """With the session locked. Raises IntegrityError if the name is taken."""
    FormerName.objects.create(session=session, name=session.external_id)
    session.external_id = name
    session.save(update_fields=["external_id"])


def absorb(target: Session, source: Session) -> None:
    """With both locked, once the events are copied: take over what people gave the source, and its names."""
    if source.title_is_given and not target.title_is_given:
        target.title, target.title_is_given = source.title, True
        retitled.send(Session, session=target)
    target.tags = list(dict.fromkeys([*target.tags, *source.tags]))
    target.metadata, target.pinned = source.metadata | target.metadata, target.pinned or source.pinned
    target.take_provenance_of(source)
    target.save(update_fields=["title", "title_is_given", "tags", "metadata", "pinned", *PROVENANCE_FIELDS])
    source.former_names.update(session=target)
    FormerName.objects.bulk_create(
        FormerName(session=target, name=name) for name in {str(source.pk), source.external_id}
    )
    audit.record(Action.SESSION_MERGED, Source.MERGE, source.project, session=source, into=str(target.pk))
    _remove(source)


def delete(session: Session, by: audit.Actor = Source.COMMAND) -> None:
    """It is out of reach, and its name is free, once this commits. Its rows go after that, in short pieces."""
    with write_transaction():
        if gone := _remove(session):
            creator = gone.creator.get_username() if gone.creator else None
            details: Record = {"recorded_by": creator, "events": gone.event_count}
            audit.record(Action.SESSION_DELETED, by, session.project, session=gone, **details)


def _remove(session: Session) -> Session | None:
    """Within a write transaction. The session as it stood, unless another writer removed it first."""
    if locked := Session.objects.select_for_update().filter(pk=session.pk).first():
        deleted.send(Session, session=locked)
        marks = {"deleted_at": timezone.now(), "external_id": f"deleted-{uuid.uuid4()}", "review_due": None}
        Session.objects.filter(pk=locked.pk).update(**marks, rewrites=locked.rewrites + 1)
        transaction.on_commit(lambda: _purge(session), robust=True)
    return locked


def _purge(session: Session) -> None:
    # Another process may be at the same work, and finish first.
    with suppress(Session.DoesNotExist):
        purging.send(Session, session=session)
    with write_transaction():
        Session.with_deleted.filter(pk=session.pk).delete()


def finish_deletions() -> None:
    """Those that a crash cut short."""
    for session in Session.with_deleted.filter(deleted_at__lt=timezone.now() - _USUAL_DELETION):
        _purge(session)
