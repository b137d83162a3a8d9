"""The dashboard's charts of scores, and its table of two versions."""

from collections.abc import Iterator
from typing import NamedTuple

from django.utils.translation import gettext
from django.utils.translation import gettext_lazy as _

from events_app.rendering.filters import in_unit
from runreel.schema.scores import THUMB, ScoreKind
from runreel.schema.values import Record

# By its name in the API: a figure's label and unit, and whether less of it is better.
_FIGURES = {
    "runFailureRate": (_("Ended in an error"), "percent", True),
    "failureRate": (_("Steps that failed"), "percent", True),
    "costUsd": (_("Cost of a run"), "dollars", True),
    "steps": (_("Steps in a run"), "number", False),
    "durationMs": (_("Length of a run"), "durationMs", False),
}


class Row(NamedTuple):
    label: str
    unit: str
    # Each with `value` and `count`.
    sides: list[Record]
    less_is_better: bool = False

    @property
    def difference(self) -> float | None:
        a, b = (side["value"] for side in self.sides)
        return None if a is None or b is None else b - a

    @property
    def change(self) -> str:
        if (difference := self.difference) is None:
            return "–"
        sign = "+" if difference > 0 else "−" * (difference < 0)
        if self.unit == "percent":
            return sign + gettext("%s points") % f"{abs(difference) * 100:.1f}"
        return sign + in_unit(abs(difference), self.unit)


def version_rows(compared: Record) -> list[Row]:
    sides = [compared["a"], compared["b"]]
    if not all(sides):
        return []
    rows = [
        Row(str(label), unit, [side[name] for side in sides], less) for name, (label, unit, less) in _FIGURES.items()
    ]
    for pair in zip(*(side["scores"] for side in sides), strict=True):
        name = _name_of(pair[0])
        if pair[0]["kind"] != ScoreKind.LABEL:
            rows.append(Row(name, _unit_of(pair[0]), [each | {"value": each["mean"]} for each in pair]))
        for label in pair[0]["labels"] or ():
            rows.append(Row(f"{name}: {label}", "percent", [each | {"value": _share(each, label)} for each in pair]))
    return rows


def _share(score: Record, label: str) -> float | None:
    return score["labels"][label] / score["count"] if score["count"] else None


def _name_of(score: Record) -> str:
    return gettext("Thumbs up") if (score["name"], score["kind"]) == (THUMB, ScoreKind.BOOLEAN) else score["name"]


def _unit_of(score: Record) -> str:
    return "number" if score["kind"] == ScoreKind.NUMBER else "percent"


def score_chart(score: Record, links: list[str]) -> Record:
    """`links` open each day's sessions."""
    bars = [day | {"link": link} for day, link in zip(score["days"], links, strict=True) if day["count"]]
    for bar in bars:
        bar["left"] = f"{links.index(bar['link']) / len(links):.3%}"
    chart = score | {"title": _name_of(score), "unit": _unit_of(score), "bars": bars, "width": f"{1 / len(links):.3%}"}
    if score["kind"] == ScoreKind.LABEL:
        for bar in bars:
            bar["parts"] = list(_label_parts(bar))
        return chart | {"parts": list(_label_parts(score))}
    means = [bar["mean"] for bar in bars]
    low, high = min(0, *means), 1 if score["kind"] == ScoreKind.BOOLEAN else max(0, *means)
    for bar in bars:
        # From the line of zero, upwards or downwards.
        bottom, height = (figure / (high - low or 1) for figure in (min(bar["mean"], 0) - low, abs(bar["mean"])))
        bar |= {"bottom": f"{bottom:.1%}", "height": f"{height:.1%}"}
    return chart | {"low": low, "high": high}


def _label_parts(figures: Record) -> Iterator[Record]:
    counts = list(figures["labels"].items())
    for shade, (label, count) in enumerate([*counts, (None, figures["count"] - sum(figures["labels"].values()))]):
        if count:
            share = f"{count / figures['count']:.1%}"
            yield {"label": label or gettext("other labels"), "count": count, "share": share, "shade": label and shade}
