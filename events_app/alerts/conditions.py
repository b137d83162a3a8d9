"""What an alert can be on, and the settings that each takes. The values are stored, so they never change."""

from collections.abc import Mapping
from typing import NamedTuple

from django.db import models
from django.utils.translation import gettext_lazy as _

from runreel.schema.figures import format_dollars


class On(models.TextChoices):
    RUN_FAILED = "run_failed", _("A run failed")
    RUN_STALE = "run_stale", _("A run went stale")
    RUN_LOOPED = "run_looped", _("A run looped")
    FAILURE_GROUP = "failure_group", _("A failure group is new or has returned")
    RUN_COST = "run_cost", _("A run's cost is over the limit")
    DAY_COST = "day_cost", _("The day's cost is over the limit")
    FAILURE_RATE = "failure_rate", _("Too many runs fail")
    TOOL_FAILURE_RATE = "tool_failure_rate", _("Too many tool calls fail")
    SCORE_BELOW = "score_below", _("A score is below the threshold")
    SCORE_ABOVE = "score_above", _("A score is above the threshold")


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
