"""The failure groups that someone may see, with their figures over some days."""

from collections import Counter, defaultdict
from collections.abc import Sequence
from datetime import date, timedelta, tzinfo
from functools import cached_property

from django.db.models import Case, Count, Exists, Max, Min, OuterRef, Q, QuerySet, When, Window
from django.db.models.functions import RowNumber
from django.http import Http404
from django.urls import reverse

from events_app.models import Failure, FailureGroup, GroupState
from runreel.schema.timestamps import to_iso
from runreel.schema.values import Record
from sessions_app.access import Caller, visible_projects, visible_sessions
from sessions_app.filtering import FACETS, Facet, filter_sessions
from sessions_app.periods import Period, epoch_ms, midnight, today_in

# A group that has returned is open too.
RETURNED = "returned"
STATES = {
    **{state: Q(state=state) for state in GroupState.values},
    RETURNED: Q(state=GroupState.OPEN, returned_time__isnull=False),
}
ORDERS = {"count": Count("time"), "sessions": Count("session", distinct=True), "lastSeen": Max("time")}
_MOST_BARS = 92
_MOST_VERSIONS = 20
_OF_AN_EXAMPLE = {
    "externalId": "session__external_id",
    "title": "session__title",
    "version": "session__version",
    "seq": "seq",
    "error": "error",
}


def access_group(caller: Caller, number: int) -> FailureGroup:
    groups = FailureGroup.objects.filter(project__in=visible_projects(caller), emptied_at=None)
    if group := groups.select_related("project").filter(pk=number).first():
        return group
    raise Http404("There is no such failure group, or you may not see it.")


class Report:
    """`filters` may hold `project`, `tool`, `q` and the sessions' facets. `base_url` begins each address."""

    def __init__(self, caller: Caller, filters: Record, days: int, zone: tzinfo, base_url: str = "") -> None:
        today = today_in(zone)
        self._first_day, self._days, self._zone = today - timedelta(days=days - 1), days, zone
        self._in_period = Period.of_days(self._first_day, today, zone).holds("time")
        self._base_url, self.last_day = base_url, today
        # How many days one bar of a trend covers.
        self.days_a_bar = -(-days // _MOST_BARS)

        projects = visible_projects(caller, filters.get("project"))
        self._groups = FailureGroup.objects.filter(project__in=projects, emptied_at=None)
        if "tool" in filters:
            self._groups = self._groups.filter(tool=filters["tool"])
        if "q" in filters:
            self._groups = self._groups.filter(Q(message__icontains=filters["q"]) | Q(tool__icontains=filters["q"]))
        self._failures = self._of_few_groups = Failure.objects.all()
        if facets := {facet.name: filters[facet.name] for facet in FACETS if facet.name in filters}:
            sessions = filter_sessions(visible_sessions(caller), facets)
            self._failures = self._failures.filter(session__in=sessions.values("pk"))
            # The same failures. Looking up each one's session is quicker than listing all sessions, if they are few.
            self._of_few_groups = self._of_few_groups.filter(Exists(sessions.filter(pk=OuterRef("session"))))

    def ranked(self, state: str | None, order: str, part: slice) -> list[FailureGroup]:
        groups = self._groups.filter(STATES[state]) if state else self._groups
        ranks = self._failures.filter(self._in_period, group__in=groups).values("group")
        ranks = ranks.annotate(rank=ORDERS[order], last=Max("time")).order_by("-rank", "-last", "-group")
        ids = [row["group"] for row in ranks[part]]
        found = FailureGroup.objects.select_related("project").in_bulk(ids)
        return [found[each] for each in ids if each in found]

    def counts_by_state(self) -> dict[str, int]:
        active = self._groups.filter(pk__in=self._failures.filter(self._in_period).values("group"))
        return active.aggregate(**{state: Count("pk", filter=condition) for state, condition in STATES.items()})

    def in_brief(self, groups: Sequence[FailureGroup]) -> list[Record]:
        """What each is, with its count and trend. It takes one query."""
        trends = self._trends(self._of_few_groups.filter(self._in_period, group__in=groups))
        return [
            {
                "id": group.pk,
                "project": group.project.name,
                "tool": group.tool,
                "message": group.message,
                "state": group.state,
                "revision": group.revision,
                "returned": group.returned_time is not None,
                "returnedAt": group.returned_time and to_iso(group.returned_time),
                "count": trends[group.pk].total(),
                "trend": [trends[group.pk][bar] for bar in range(len(self.bar_dates))],
                "url": f"{self._base_url}{group.get_absolute_url()}",
            }
            for group in groups
        ]

    def describe(self, groups: Sequence[FailureGroup], examples: int) -> list[Record]:
        ever = self._of_few_groups.filter(group__in=groups)
        within = ever.filter(self._in_period)
        sessions = dict(within.values_list("group").annotate(sessions=ORDERS["sessions"]))
        seen = {group: times for group, *times in ever.values_list("group").annotate(Min("time"), Max("time"))}
        versions = self._versions(within)
        # A group that is opened by its address may have had no failure in these days.
        latest = self._examples(within if sessions else ever, examples)
        return [
            {
                **brief,
                "sessions": sessions.get(group.pk, 0),
                "firstSeen": to_iso(seen[group.pk][0]) if group.pk in seen else None,
                "lastSeen": to_iso(seen[group.pk][1]) if group.pk in seen else None,
                "versions": versions[group.pk][:_MOST_VERSIONS],
                "examples": latest[group.pk],
            }
            for group, brief in zip(groups, self.in_brief(groups), strict=True)
        ]

    def spread(self, group: FailureGroup, facet: Facet, most: int) -> tuple[list[tuple[str, int]], int, int]:
        """Over a facet that is a column: failures by its commonest values, how many it has, and failures with none."""
        column = f"session__{facet.source.name}"
        counts = (
            self._of_few_groups.filter(self._in_period, group=group).values_list(column).annotate(count=Count("time"))
        )
        found = list(counts.order_by("-count", column))
        named = [(value, count) for value, count in found if value]
        return named[:most], len(named), sum(count for value, count in found if not value)

    @cached_property
    def bar_dates(self) -> list[date]:
        """The first day of each bar of a trend."""
        return [self._first_day + timedelta(days=days) for days in range(0, self._days, self.days_a_bar)]

    def _trends(self, failures: QuerySet[Failure]) -> dict[int, Counter[int]]:
        starts = [epoch_ms(midnight(day, self._zone)) for day in self.bar_dates]
        bar = Case(*(When(time__lt=start, then=at) for at, start in enumerate(starts[1:])), default=len(starts) - 1)
        trends: dict[int, Counter[int]] = defaultdict(Counter)
        for group, at, count in failures.annotate(bar=bar).values_list("group", "bar").annotate(Count("time")):
            trends[group][at] = count
        return trends

    @staticmethod
    def _versions(failures: QuerySet[Failure]) -> dict[int, list[str]]:
        """The one that failed last comes first."""
        versions: dict[int, list[str]] = defaultdict(list)
        named = failures.values_list("group", "session__version").annotate(last=Max("time"))
        for group, version, _ in named.order_by("-last"):
            versions[group] += [version] if version else []
        return versions

    def _examples(self, failures: QuerySet[Failure], count: int) -> dict[int, list[Record]]:
        """The latest of each group, with an address that opens the player at that step."""
        place = Window(RowNumber(), partition_by="group", order_by=("-time", "-pk"))
        ids = (
            list(failures.annotate(place=place).filter(place__lte=count).values_list("pk", flat=True)) if count else []
        )
        examples: dict[int, list[Record]] = defaultdict(list)
        found = Failure.objects.filter(pk__in=ids).order_by("-time", "-seq")
        for group, session, time, *values in found.values_list("group", "session", "time", *_OF_AN_EXAMPLE.values()):
            example = {
                "sessionId": str(session),
                "time": to_iso(time),
                **dict(zip(_OF_AN_EXAMPLE, values, strict=True)),
            }
            url = f"{self._base_url}{reverse('player', args=[session])}?seq={example['seq']}"
            examples[group].append(example | {"url": url})
        return examples
