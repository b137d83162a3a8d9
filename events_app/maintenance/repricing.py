"""Prices stored calls again after an admin has changed a price, in short pieces that any server can take up."""

from collections import defaultdict
from uuid import UUID

from django.db.models import Count, F, Q, Sum

from events_app.db import calls
from events_app.derive.costs import set_costs
from events_app.live import changes
from events_app.models import ModelCall, Repricing
from sessions_app.models import Session
from sessions_app.writing import short_transaction, write_transaction

_CALLS_A_PIECE = 2000


def price_changed(model: str) -> None:
    Repricing.objects.create(model=model)


def catch_up() -> bool:
    """Does one piece, and says whether there was any to do."""
    if (job := Repricing.objects.order_by("pk").first()) is None:
        return False
    following = ModelCall.objects.filter(pk__gt=job.done_up_to).order_by("pk")
    piece = list(following.values_list("pk", "session", "row", "name", "usage_details")[:_CALLS_A_PIECE])
    stem = job.model.removesuffix("*")
    rows: dict[UUID, list[int]] = defaultdict(list)
    for _, session_id, row, name, details in piece:
        if stem in name.lower() or stem in details.lower():
            rows[session_id].append(row)
    for session_id, of_session in rows.items():
        _reprice(session_id, of_session)
    with write_transaction():
        unchanged = Repricing.objects.filter(pk=job.pk, done_up_to=job.done_up_to)
        if len(piece) < _CALLS_A_PIECE:
            unchanged.delete()
        else:
            unchanged.update(done_up_to=piece[-1][0])
    return True


def _reprice(session_id: UUID, rows: list[int]) -> None:
    with short_transaction():
        held = Session.objects.filter(pk=session_id)
        if (session := held.select_for_update().first()) is None:
            return
        found = calls.load_by_row(ModelCall, session, rows)
        before = [(call.cost, call.cost_partial) for call in found]
        set_costs(found)
        if before == [(call.cost, call.cost_partial) for call in found]:
            return
        calls.save(session, found, are_new=False)
        totals = ModelCall.objects.filter(session=session).aggregate(
            total=Sum("cost"), partial=Count("pk", filter=Q(cost_partial=True))
        )
        # Panels and clips that were made with the old price are out of date.
        held.update(cost=totals["total"], partial_costs=totals["partial"], rewrites=F("rewrites") + 1)
        changes.announce(session.pk)
