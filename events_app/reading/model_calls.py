"""Model calls with their usage and cost."""

from collections.abc import Iterable

from events_app.db.prices import own_prices
from runreel.analysis.calls import Call, cost_of, inner_calls_of, usage_in
from runreel.messages.usage import FIGURES
from runreel.schema.values import Record


def describe_model_calls(calls: Iterable[Call]) -> list[Record]:
    own = own_prices()
    return [
        {
            "seq": call.seq,
            "model": call.name or None,
            "status": call.status,
            "durationMs": call.duration_ms,
            "provider": call.provider or None,
            **dict.fromkeys(FIGURES),
            **usage_in(call),
            "costUsd": call.cost,
            "costPartial": call.cost_partial,
            "costSource": cost_of(call, own).source,
            "innerCalls": [
                {**inner, "costUsd": cost.dollars, "costPartial": bool(cost.lacks)}
                for inner, cost in inner_calls_of(call, own)
            ],
        }
        for call in calls
    ]
