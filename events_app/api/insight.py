"""Search, findings, costs, trends and comparison."""

from django.db.models import QuerySet
from drf_spectacular.types import OpenApiTypes
from drf_spectacular.utils import extend_schema
from rest_framework import serializers
from rest_framework.request import Request
from rest_framework.response import Response

from events_app.api.reading import LargeReplyView, ReplayView
from events_app.insight import trends
from events_app.insight.comparison import Comparison
from events_app.insight.findings import describe_findings, findings_of
from events_app.insight.versions import side_by_side
from events_app.reading.model_calls import describe_model_calls
from events_app.reading.paging import fitting
from events_app.reading.replay import Replay
from events_app.rendering import notes
from events_app.search.query import search
from runreel.analysis.findings import KINDS
from runreel.schema.values import Record
from sessions_app.access import Caller, access_session, visible_projects
from sessions_app.api.base import ApiView, base_url
from sessions_app.api.paging import Page, page_links
from sessions_app.api.serializers import SessionFilters
from sessions_app.models import Project
from sessions_app.periods import PeriodField, last_days, zone_named


class SearchQuery(SessionFilters):
    q = serializers.CharField(
        required=False, max_length=500, help_text="Plain text. Quotation marks keep a phrase together."
    )
    tool = serializers.CharField(required=False, help_text="Only in steps of this tool, by name or kind.")
    toolName = serializers.CharField(
        required=False, trim_whitespace=False, help_text="Only in steps of exactly this name. A space stands for none."
    )
    during = PeriodField(required=False, help_text="Only in steps that began in this period, given as for `began`.")
    failed = serializers.BooleanField(required=False, help_text="Only in steps that failed, or did not.")
    minMs = serializers.IntegerField(required=False, min_value=0, max_value=2**46, help_text="Only in steps this slow.")
    limit = serializers.IntegerField(min_value=1, max_value=200, default=30)
    before = serializers.IntegerField(required=False, min_value=0, max_value=2**62, help_text="As given in `next`.")


class SearchHit(serializers.Serializer):
    sessionId = serializers.UUIDField()
    externalId = serializers.CharField()
    title = serializers.CharField()
    seq = serializers.IntegerField()
    type = serializers.CharField()
    snippet = serializers.CharField()
    url = serializers.URLField()


class SearchPage(Page):
    results = SearchHit(many=True)


class FindingShape(serializers.Serializer):
    kind = serializers.ChoiceField(KINDS)
    seq = serializers.IntegerField()
    step = serializers.IntegerField(allow_null=True)
    message = serializers.CharField()
    summary = serializers.CharField()
    arguments = serializers.JSONField()
    error = serializers.CharField(allow_null=True)


class FindingsPage(Page):
    findings = FindingShape(many=True)


class Paging(serializers.Serializer):
    limit = serializers.IntegerField(min_value=1, max_value=1000, default=300)
    offset = serializers.IntegerField(min_value=0, max_value=10**9, default=0)


class StatsQuery(serializers.Serializer):
    days = serializers.IntegerField(min_value=1, max_value=366, default=30)
    project = serializers.CharField(required=False)
    tz = serializers.CharField(default="UTC", help_text="The time zone of the days, such as Asia/Kolkata.")

    def get_fields(self) -> dict[str, serializers.Field]:
        return super().get_fields() | {name: serializers.CharField(required=False) for name in trends.FILTERS}


class VersionsQuery(StatsQuery):
    a = serializers.CharField(default="", help_text="By default, the version before `b`.")
    b = serializers.CharField(default="", help_text="By default, the latest version.")

    def get_fields(self) -> dict[str, serializers.Field]:
        return {name: field for name, field in super().get_fields().items() if name != "version"}


class CompareQuery(Paging):
    a = serializers.CharField(help_text="A session's id or external id.")
    b = serializers.CharField()


class Search(ApiView):
    @extend_schema(parameters=[SearchQuery], responses=SearchPage)
    def get(self, request: Request) -> Response:
        """Search messages, commands, output, paths and errors in all your sessions. The newest hits come first."""
        hits, before = search(self.caller, self.valid_query(SearchQuery))
        results = [
            {
                "sessionId": hit.session.id,
                "externalId": hit.session.external_id,
                "title": hit.session.title,
                "seq": hit.event["seq"],
                "type": hit.event["type"],
                "snippet": str(hit.snippet),
                "url": f"{base_url(request)}{hit.session.url_at(hit.event['seq'])}",
            }
            for hit in hits
        ]
        return Response({"results": results, **page_links(request, bool(before), before=before)})


class Findings(ReplayView):
    @extend_schema(parameters=[Paging], responses=FindingsPage)
    def get(self, request: Request, id: str) -> Response:
        """Failures, loops, slow steps, calls that never returned, gaps and silence."""
        found = findings_of(replay := self.replay())
        query = self.valid_query(Paging)
        page = fitting(describe_findings(replay, found[query["offset"] :][: query["limit"]]))
        end = query["offset"] + len(page)
        return Response({"findings": page, **page_links(request, end < len(found), offset=end)})


class PlayerNotes(ReplayView):
    schema = None

    def get(self, request: Request, id: str) -> Response:
        """What the scrubber marks besides failures, and with `list` the dialog that lists it all."""
        replay = self.replay()
        return Response({"html": notes.render_list(replay)} if "list" in request.GET else notes.marks(replay))


class ModelCalls(ReplayView):
    @extend_schema(parameters=[Paging], responses=OpenApiTypes.OBJECT)
    def get(self, request: Request, id: str) -> Response:
        """Each model call's usage, cost and `innerCalls`. An unknown cost is null."""
        replay, query = self.replay(), self.valid_query(Paging)
        end = query["offset"] + query["limit"]
        calls = replay.model_calls(slice(query["offset"], end + 1))
        described = describe_model_calls(calls[: query["limit"]])
        return Response({"modelCalls": described, **page_links(request, len(described) < len(calls), offset=end)})


class Stats(ApiView):
    @extend_schema(parameters=[StatsQuery], responses=OpenApiTypes.OBJECT)
    def get(self, request: Request) -> Response:
        """The dashboard's figures: `totals`, and lists by `days`, `projects`, `tools` and `scores`."""
        query = self.valid_query(StatsQuery)
        projects, filters = _scope_of(self.caller, query)
        return Response(trends.report(projects, query["days"], zone_named(query["tz"]), filters))


class Versions(ApiView):
    @extend_schema(parameters=[VersionsQuery], responses=OpenApiTypes.OBJECT)
    def get(self, request: Request) -> Response:
        """The `versions` that ran, and two of them side by side as `a` and `b`. Each figure has its `count`."""
        query = self.valid_query(VersionsQuery)
        projects, filters = _scope_of(self.caller, query)
        sessions = trends.counted(projects, last_days(query["days"], zone_named(query["tz"]))[1], filters)
        return Response(side_by_side(sessions, query["a"], query["b"]))


def _scope_of(caller: Caller, query: Record) -> tuple[QuerySet[Project], Record]:
    filters = {name: query[name] for name in trends.FILTERS if name in query}
    return visible_projects(caller, query.get("project")), filters


class Compare(LargeReplyView):
    @extend_schema(parameters=[CompareQuery], responses=OpenApiTypes.OBJECT)
    def get(self, request: Request) -> Response:
        """Two runs aligned by content: `pairs` of steps, the `messages` among them, and `figures`."""
        query = self.valid_query(CompareQuery)
        comparison = Comparison(*(Replay(access_session(self.caller, query[side])) for side in "ab"))
        steps, messages, first = comparison.step_places, comparison.message_places, comparison.first_step_difference
        page = comparison.page(slice(query["offset"], query["offset"] + query["limit"]))
        end = query["offset"] + len(page)
        return Response(
            {
                "figures": comparison.figures(),
                "same": first is None and comparison.first_message_difference is None,
                "branch": comparison.branch,
                "firstDifference": None if first is None else steps.index(first),
                "pairs": [step for step, _ in page if step],
                "messages": [message for _, message in page if message],
                **page_links(request, end < max(len(steps), len(messages)), offset=end),
            }
        )
