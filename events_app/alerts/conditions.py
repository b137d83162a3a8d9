"""The settings that each kind of alert takes."""

from collections.abc import Mapping
from typing import NamedTuple

from events_app.models.alerts import On
from runreel.schema.figures import format_dollars


class Condition(NamedTuple):
    # The headline of a message that sums up several.
    several: str
    needs: tuple[str, ...] = ()
    # The other settings that it takes, each with its default.
    takes: Mapping[str, int | None] = {}

    @property
    def settings(self) -> tuple[str, ...]:
        return (*self.needs, *self.takes)


SETTINGS = ("score", "threshold", "window_minutes", "minimum")
COSTS = (On.RUN_COST, On.DAY_COST)
RATES = (On.FAILURE_RATE, On.TOOL_FAILURE_RATE)
SCORES = (On.SCORE_BELOW, On.SCORE_ABOVE)
_OF_A_MEAN = {"window_minutes": None, "minimum": None}

CONDITIONS: dict[str, Condition] = {
    On.RUN_FAILED: Condition("{} runs failed"),
    On.RUN_STALE: Condition("{} runs went stale"),
    On.RUN_LOOPED: Condition("{} runs looped"),
    On.FAILURE_GROUP: Condition("{} failure groups are new or have returned"),
    On.RUN_COST: Condition("{} runs cost more than the limit", ("threshold",)),
    On.DAY_COST: Condition("The day's cost went over the limit {} times", ("threshold",)),
    On.FAILURE_RATE: Condition("Too many runs failed, {} times", ("threshold",), {"window_minutes": 60, "minimum": 5}),
    On.TOOL_FAILURE_RATE: Condition(
        "Too many tool calls failed, {} times", ("threshold",), {"window_minutes": 60, "minimum": 20}
    ),
    On.SCORE_BELOW: Condition("{} scores are below the threshold", ("score", "threshold"), _OF_A_MEAN),
    On.SCORE_ABOVE: Condition("{} scores are above the threshold", ("score", "threshold"), _OF_A_MEAN),
}


def format_figure(on: str, figure: float) -> str:
    if on in COSTS:
        return format_dollars(figure)
    return f"{figure * 100:.3g}%" if on in RATES else f"{figure:g}"
