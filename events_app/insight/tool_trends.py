"""Each tool's calls, failures and times over some days of any time zone."""

from collections import Counter, defaultdict
from collections.abc import Collection, Iterator
from contextlib import suppress
from datetime import date, timedelta, tzinfo
from functools import cache
from itertools import chain

import msgspec
from django.db.models import Count, Q, QuerySet, Sum, TextField
from django.db.models.functions import Cast

from events_app.db.streaming import streamed
from events_app.insight.review import NO_DURATION, bucket_of, duration_in
from events_app.models import SessionTally, Step, ToolDay
from runreel.analysis.calls import ERROR
from runreel.analysis.percentiles import percentile
from runreel.schema.timestamps import DAY_MS
from runreel.schema.values import Record
from sessions_app.filtering import filter_sessions
from sessions_app.models import Session
from sessions_app.periods import Period, epoch_ms
from sessions_app.writing import not_being_scrubbed

MOST_TOOLS = 100
# Fewer calls than this double by chance.
_LEAST_CALLS_FLAGGED = 10
_TALLIES_A_READ = 500

# One of a `SessionTally`'s counts.
_Entry = tuple[int, str, int, bool, int]
_decode_entry = msgspec.json.Decoder(_Entry).decode
_decode_tally = msgspec.json.Decoder(list[_Entry]).decode


def weeks_up_to(today: date, zone: tzinfo) -> list[Period]:
    """The last seven days, and the seven before."""
    return [Period.of_days(last - timedelta(days=6), last, zone) for last in (today, today - timedelta(days=7))]


def tool_figures(projects: Collection[int], period: Period, weeks: list[Period], filters: Record) -> list[Record]:
    source = _Calls(projects, filters, [period, *weeks])
    durations: dict[str, Counter[int]] = defaultdict(Counter)
    totals: Counter[str] = Counter()
    failures: Counter[str] = Counter()
    for name, bucket, failed, calls in source.tally(period):
        totals[name] += calls
        if bucket != NO_DURATION:
            durations[name][duration_in(bucket)] += calls
        failures[name] += calls * failed
    this_week, week_before = (totals if week == period else source.by_name(week) for week in weeks)
    return [
        {
            "tool": name,
            "calls": totals[name],
            "failures": failures[name],
            "p50Ms": percentile(durations[name], 0.5),
            "p95Ms": percentile(durations[name], 0.95),
            "callsThisWeek": (now := this_week[name]),
            "callsWeekBefore": (before := week_before[name]),
            "doubled": before > 0 and now >= max(2 * before, _LEAST_CALLS_FLAGGED),
        }
        for name in sorted(totals, key=lambda name: (-totals[name], name))[:MOST_TOOLS]
    ]


def _entries_of(sessions: QuerySet[Session]) -> dict[_Entry, int]:
    """What these have added to their projects' figures: each entry, with how many of them have it."""
    tallies = SessionTally.objects.filter(session__in=sessions.values("pk"))
    texts = tallies.values_list(Cast("counts", TextField()), flat=True)
    # Most entries recur, and counting them as text is several times quicker than parsing each.
    with streamed(texts, _TALLIES_A_READ) as rows, suppress(msgspec.DecodeError):
        pieces = Counter(chain.from_iterable(text[2:-2].split("], [") for text in rows if text != "[]"))
        return {_decode_entry(f"[{piece}]"): count for piece, count in pieces.items()}
    # A tool's name was cut in two.
    with streamed(texts, _TALLIES_A_READ) as rows:
        return Counter(chain.from_iterable(map(_decode_tally, rows)))


class _Calls:
    """Figures are kept by project and UTC day. The hours that another zone leaves over come from the steps.

    To narrow them, the chosen sessions' own are added up or, if that is less work, the others' are taken away.
    """

    def __init__(self, projects: Collection[int], filters: Record, periods: list[Period]) -> None:
        every = Session.objects.filter(project__in=projects)
        self._sessions = filter_sessions(every.filter(not_being_scrubbed()), filters)
        self._projects, self._sign = projects, -1
        self._entries: dict[_Entry, int] = {}
        if filters:
            start, end = min(epoch_ms(each.start) for each in periods), max(epoch_ms(each.end) for each in periods)
            during = Q(first_time__lt=end, last_time__gte=start)
            every, chosen = every.filter(during), self._sessions.filter(during)
            if chosen.count() * 2 <= every.count():
                self._projects, self._sign, self._entries = [], 1, _entries_of(chosen)
            else:
                self._entries = _entries_of(every.exclude(pk__in=chosen.values("pk")))

    def tally(self, period: Period) -> Iterator[tuple[str, int, bool, int]]:
        days, steps = self._sources(period)
        bucket, listed = cache(bucket_of), steps.values_list("name", "duration_ms", "status")
        counted = Counter((name, bucket(ms), status == ERROR) for name, ms, status in listed)
        for *group, calls in self._days(days).values_list("name", "bucket", "failed").annotate(Sum("calls")):
            counted[tuple(group)] += calls
        for (day, name, duration, failed, calls), sessions in self._entries.items():
            if day in days:
                counted[name, duration, failed] += self._sign * calls * sessions
        return ((*group, calls) for group, calls in counted.items() if calls > 0)

    def by_name(self, period: Period) -> Counter[str]:
        days, steps = self._sources(period)
        counted = Counter(dict(steps.values_list("name").annotate(Count("pk"))))
        counted.update(dict(self._days(days).values_list("name").annotate(Sum("calls"))))
        for (day, name, _, _, calls), sessions in self._entries.items():
            if day in days:
                counted[name] += self._sign * calls * sessions
        return +counted

    def _days(self, days: range) -> QuerySet[ToolDay]:
        return ToolDay.objects.filter(project__in=self._projects, day__gte=days.start, day__lt=days.stop)

    def _sources(self, period: Period) -> tuple[range, QuerySet[Step]]:
        """The whole UTC days, and the steps of the hours left over."""
        start, end = map(epoch_ms, period)
        whole = range(-(-start // DAY_MS), end // DAY_MS)
        of_sessions = of_steps = Q(pk__in=[])
        for first, after in ((start, whole.start * DAY_MS), (whole.stop * DAY_MS, end)):
            if first < after:
                of_sessions |= Q(first_time__lt=after, last_time__gte=first)
                of_steps |= Q(started__gte=first, started__lt=after)
        sessions = self._sessions.filter(of_sessions)
        return whole, Step.objects.filter(of_steps, heading=False, session__in=sessions.values("pk"))
