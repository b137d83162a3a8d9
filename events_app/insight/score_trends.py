"""What the scores of many sessions come to. Scores of one name and different kinds are kept apart."""

from collections import Counter, defaultdict
from collections.abc import Hashable, Iterable, Sequence
from dataclasses import dataclass, field
from datetime import date
from typing import Any, Literal, NamedTuple

from django.db.models import Count, QuerySet, Sum, Value

from runreel.schema.scores import ScoreKind
from runreel.schema.values import Record
from sessions_app.models import Session
from sessions_app.writing import not_being_scrubbed

MOST_SCORES, MOST_LABELS = 24, 5

# A score's name and kind.
Key = tuple[str, str]


class Group(NamedTuple):
    name: str
    kind: str
    day: int
    version: str
    label: str
    given: int
    total: float | None


@dataclass
class Tally:
    count: int = 0
    total: float = 0
    labels: Counter[str] = field(default_factory=Counter)

    def add(self, label: str, count: int, total: float | None) -> None:
        self.count += count
        if total is None:
            self.labels[label] += count
        else:
            self.total += total

    def as_json(self, kind: str, labels: Sequence[str]) -> Record:
        """A boolean's mean is the share that is true."""
        if kind == ScoreKind.LABEL:
            return {"count": self.count, "mean": None, "labels": {label: self.labels[label] for label in labels}}
        return {"count": self.count, "mean": self.total / self.count if self.count else None, "labels": None}


def groups_in(sessions: QuerySet[Session], day: Any = None) -> list[Group]:
    """`day` is an expression for the number of a session's day."""
    scored = sessions.filter(not_being_scrubbed(), scores__name__isnull=False).annotate(day=day or Value(0))
    grouped = scored.values_list("scores__name", "scores__kind", "day", "version", "scores__label").order_by()
    return list(map(Group._make, grouped.annotate(count=Count("*"), total=Sum("scores__number"))))


class ScoreFigures:
    """For the most given scores, in all and by day or by version."""

    def __init__(self, groups: Iterable[Group], by: Literal["day", "version"]) -> None:
        self._totals: dict[Key, Tally] = defaultdict(Tally)
        self._parts: dict[tuple[Key, Hashable], Tally] = defaultdict(Tally)
        for group in groups:
            key = group.name, group.kind
            for tally in (self._totals[key], self._parts[key, getattr(group, by)]):
                tally.add(group.label, group.given, group.total)
        self.keys = sorted(self._totals, key=lambda key: (-self._totals[key].count, key))[:MOST_SCORES]
        self._labels = {key: _commonest(self._totals[key].labels) for key in self.keys}

    def whole(self, key: Key) -> Record:
        return {"name": key[0], "kind": key[1], **self._totals[key].as_json(key[1], self._labels[key])}

    def part(self, key: Key, part: Hashable) -> Record:
        return self._parts[key, part].as_json(key[1], self._labels[key])


def _commonest(labels: Counter[str]) -> list[str]:
    return sorted(labels, key=lambda label: (-labels[label], label))[:MOST_LABELS]


def by_day(groups: list[Group], dates: Sequence[date]) -> list[Record]:
    """A score counts on the day that its run began, whenever it was given."""
    figures = ScoreFigures(groups, "day")
    return [
        figures.whole(key) | {"days": [{"date": str(each), **figures.part(key, at)} for at, each in enumerate(dates)]}
        for key in figures.keys
    ]
