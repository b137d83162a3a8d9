"""This app's part in deleting a session."""

from collections import Counter
from typing import Any

from django.contrib.admin.models import LogEntry
from django.db import transaction

from events_app.ingest.bus import chunks
from events_app.insight import review
from events_app.insight.failures import grouping
from events_app.live import changes
from events_app.models import Citation, Event, Holding, ModelCall, ModelMessage, PackedStretch, Retracted, Score, Step
from events_app.search import index
from events_app.storage import blobs
from sessions_app.models import Session
from sessions_app.writing import delete_in_pieces, short_transaction

_FILES_A_PIECE = 100


def withdraw(session: Session, **kwargs: Any) -> None:
    """Take away what shows of a session outside its own rows."""
    review.replace_tally(session, Counter())
    grouping.replace_failures(session, [])
    # The admin's log repeats the title.
    LogEntry.objects.filter(object_id=str(session.pk)).delete()
    chunks.forget(session)
    changes.announce(session.pk)


def remove_rows(session: Session, **kwargs: Any) -> None:
    """It can be stopped at any point and begun again."""
    while index.remove_some(session):
        pass
    for table in (Event, Step, ModelCall, ModelMessage, Citation, Retracted, Score, PackedStretch):
        delete_in_pieces(table.objects.filter(session=session))
    holdings = Holding.objects.filter(session=session)
    while digests := list(holdings.values_list("blob", flat=True)[:_FILES_A_PIECE]):
        release_files(session, digests)


def release_files(session: Session, digests: list[str]) -> None:
    with short_transaction():
        Holding.objects.filter(session=session, blob__in=digests).delete()
        transaction.on_commit(lambda: blobs.delete_unheld(digests), robust=True)


def before_row_is_deleted(instance: Session, **kwargs: Any) -> None:
    """For a session that goes by another way than `sessions.delete`, such as with its project."""
    if instance.deleted_at is None:
        withdraw(instance)
    remove_rows(instance)
