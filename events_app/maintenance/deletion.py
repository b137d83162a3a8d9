from collections import Counter
from typing import Any

from django.contrib.admin.models import LogEntry
from django.db import transaction

from events_app.ingest.bus import chunks
from events_app.insight import review
from events_app.live import changes
from events_app.models import Holding
from events_app.search import index
from events_app.storage import blobs
from sessions_app.models import Session


def clear_up_after(instance: Session, **kwargs: Any) -> None:
    """Remove what deleting a session's rows would leave behind."""
    index.remove(instance)
    review.replace_tally(instance, Counter())
    # The admin's log repeats the title.
    LogEntry.objects.filter(object_id=str(instance.pk)).delete()
    digests = list(Holding.objects.filter(session=instance).values_list("blob", flat=True))
    transaction.on_commit(lambda: blobs.delete_unheld(digests), robust=True)
    chunks.forget(instance)
    changes.announce(instance.pk)
