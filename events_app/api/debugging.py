"""What went wrong in a session, and one step of it, in replies that stay small."""

from collections import Counter

from drf_spectacular.types import OpenApiTypes
from drf_spectacular.utils import extend_schema
from rest_framework import serializers
from rest_framework.request import Request
from rest_framework.response import Response

from events_app.api.insight import Paging
from events_app.api.reading import ReplayView
from events_app.insight.mishaps import KINDS, describe_mishaps, mishaps_of
from events_app.reading.one_step import PARTS, describe_step_at
from sessions_app.api.paging import page_links


class FailuresQuery(Paging):
    kind = serializers.ChoiceField(KINDS, required=False)


class StepQuery(serializers.Serializer):
    part = serializers.ChoiceField(PARTS, required=False, help_text="`event` is that one event as JSON.")
    offset = serializers.IntegerField(min_value=0, default=0, help_text="In characters.")
    limit = serializers.IntegerField(min_value=1, max_value=2**20, default=20_000, help_text="In characters.")
    find = serializers.CharField(
        required=False, max_length=500, trim_whitespace=False, help_text="Begin near its next match, in any case."
    )


class Failures(ReplayView):
    @extend_schema(parameters=[FailuresQuery], responses=OpenApiTypes.OBJECT)
    def get(self, request: Request, id: str) -> Response:
        """Failed steps and model calls, the run's errors, loops, calls that never returned, and silence."""
        replay, query = self.replay(), self.valid_query(FailuresQuery)
        found = mishaps_of(replay)
        chosen = [mishap for mishap in found if query.get("kind") in (None, mishap.kind)]
        end = query["offset"] + query["limit"]
        return Response(
            {
                "status": replay.session.status,
                "counts": Counter(mishap.kind for mishap in found),
                "failures": list(describe_mishaps(replay, chosen[query["offset"] : end])),
                **page_links(request, end < len(chosen), offset=end),
            }
        )


class OneStep(ReplayView):
    @extend_schema(operation_id="session_step_retrieve", parameters=[StepQuery], responses=OpenApiTypes.OBJECT)
    def get(self, request: Request, id: str, seq: int) -> Response:
        """The step or message that an event belongs to, with a stretch of each of its `parts` as a reader sees it."""
        return Response(describe_step_at(self.replay(), seq, self.valid_query(StepQuery)))
