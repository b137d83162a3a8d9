"""Failure groups."""

from drf_spectacular.utils import extend_schema
from rest_framework import serializers
from rest_framework.request import Request
from rest_framework.response import Response

from events_app.insight.failures import grouping
from events_app.insight.failures.report import ORDERS, STATES, Report, access_group
from events_app.models import FailureGroup, GroupState
from runreel.schema.values import Record
from sessions_app.access import Caller, require_writer
from sessions_app.api.base import ApiView, base_url
from sessions_app.api.paging import Page, page_links
from sessions_app.filtering import FACETS
from sessions_app.periods import zone_named

EXAMPLES_IN_A_LIST, EXAMPLES_OF_A_GROUP = 3, 20


class GroupQuery(serializers.Serializer):
    days = serializers.IntegerField(min_value=1, max_value=36_500, default=30, help_text="Up to and with today.")
    tz = serializers.CharField(default="UTC", help_text="The time zone of the days, such as Asia/Kolkata.")

    def get_fields(self) -> dict[str, serializers.Field]:
        return super().get_fields() | {facet.name: serializers.CharField(required=False) for facet in FACETS}


class GroupsQuery(GroupQuery):
    project = serializers.CharField(required=False)
    tool = serializers.CharField(required=False, help_text="Exactly this name.")
    q = serializers.CharField(required=False, max_length=500, help_text="Part of the message or the tool's name.")
    state = serializers.ChoiceField(list(STATES), required=False)
    order = serializers.ChoiceField(list(ORDERS), default="count")
    limit = serializers.IntegerField(min_value=1, max_value=500, default=100)
    offset = serializers.IntegerField(min_value=0, max_value=10**9, default=0)


class GroupChange(serializers.Serializer):
    state = serializers.ChoiceField(GroupState.values)
    revision = serializers.CharField(required=False, help_text="As you read it. If it has changed, the reply is 409.")


class FailureExample(serializers.Serializer):
    sessionId = serializers.UUIDField()
    externalId = serializers.CharField()
    title = serializers.CharField()
    version = serializers.CharField(help_text="Empty if the session has none.")
    seq = serializers.IntegerField()
    time = serializers.DateTimeField()
    error = serializers.CharField()
    url = serializers.URLField(help_text="Opens the player at this step.")


class GroupReply(GroupChange):
    id = serializers.IntegerField()
    project = serializers.CharField()
    tool = serializers.CharField()
    message = serializers.CharField(help_text="The error, with placeholders such as `<id>` and `<path>`.")
    returned = serializers.BooleanField(help_text="Whether it failed again after it was resolved.")
    returnedAt = serializers.DateTimeField(allow_null=True)
    count = serializers.IntegerField(help_text="Failed steps in these days.")
    sessions = serializers.IntegerField(help_text="How many sessions those are in.")
    firstSeen = serializers.DateTimeField(allow_null=True, help_text="Also before these days.")
    lastSeen = serializers.DateTimeField(allow_null=True)
    versions = serializers.ListField(child=serializers.CharField())
    trend = serializers.ListField(child=serializers.IntegerField(), help_text="A count for each of `trendDates`.")
    examples = FailureExample(many=True)
    url = serializers.URLField()


class TrendDates(serializers.Serializer):
    trendDates = serializers.ListField(child=serializers.DateField(), help_text="The first day of each count.")


class OneGroup(GroupReply, TrendDates):
    pass


class GroupPage(Page, TrendDates):
    groups = GroupReply(many=True)


def _report(request: Request, caller: Caller, query: Record) -> Report:
    return Report(caller, query, query["days"], zone_named(query["tz"]), base_url(request))


class Groups(ApiView):
    @extend_schema(operation_id="failures_list", parameters=[GroupsQuery], responses=GroupPage)
    def get(self, request: Request) -> Response:
        """The failed steps of some days, grouped by tool and error. The largest group comes first."""
        query = self.valid_query(GroupsQuery)
        report, end = _report(request, self.caller, query), query["offset"] + query["limit"]
        found = report.ranked(query.get("state"), query["order"], slice(query["offset"], end + 1))
        groups = report.describe(found[: query["limit"]], EXAMPLES_IN_A_LIST)
        links = page_links(request, len(groups) < len(found), offset=end)
        return Response({"groups": groups, "trendDates": report.bar_dates, **links})


class Group(ApiView):
    @extend_schema(parameters=[GroupQuery], responses=OneGroup)
    def get(self, request: Request, number: int) -> Response:
        """One group, with more examples."""
        return self._reply(
            _report(request, self.caller, self.valid_query(GroupQuery)), access_group(self.caller, number)
        )

    @extend_schema(request=GroupChange, responses=OneGroup)
    def patch(self, request: Request, number: int) -> Response:
        """Resolve, ignore or reopen it."""
        group = access_group(self.caller, number)
        require_writer(self.caller, group.project_id)
        report = _report(request, self.caller, self.valid_query(GroupQuery))
        change = self.valid_body(GroupChange)
        grouping.set_state(group, change["state"], change.get("revision"))
        return self._reply(report, group)

    @staticmethod
    def _reply(report: Report, group: FailureGroup) -> Response:
        return Response({**report.describe([group], EXAMPLES_OF_A_GROUP)[0], "trendDates": report.bar_dates})
