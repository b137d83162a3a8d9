"""Gives model calls their costs."""

from collections.abc import Iterable

from events_app.db.prices import own_prices
from runreel.analysis.calls import MODEL, Call, set_cost


def set_costs(calls: Iterable[Call]) -> None:
    if model_calls := [call for call in calls if call.kind == MODEL]:
        own = own_prices()
        for call in model_calls:
            set_cost(call, own)
