from itertools import islice

from drf_spectacular.utils import extend_schema
from rest_framework import serializers
from rest_framework.request import Request
from rest_framework.response import Response

from events_app.api.reading import ReplayView
from events_app.ingest.scores import add
from events_app.reading import scores
from events_app.reading.paging import fitting
from runreel.schema.events import LARGEST_SEQ, MAX_NAME_LENGTH
from runreel.schema.scores import LONGEST_COMMENT, LONGEST_NAME
from sessions_app.access import access_session_to_write
from sessions_app.api.paging import Page, page_links


class _Text(serializers.CharField):
    def to_internal_value(self, data: object) -> str:
        if not isinstance(data, str):
            self.fail("invalid")
        return super().to_internal_value(data)


class ScoreShape(serializers.Serializer):
    id = _Text(required=False, max_length=MAX_NAME_LENGTH, help_text="A later score with this id replaces this one.")
    name = _Text(max_length=LONGEST_NAME)
    value = serializers.JSONField(help_text="A number, a boolean or a label.")
    label = serializers.CharField(read_only=True, allow_null=True)  # type: ignore[assignment]
    comment = _Text(required=False, allow_blank=True, allow_null=True, max_length=LONGEST_COMMENT)
    seq = serializers.IntegerField(
        required=False, allow_null=True, min_value=1, max_value=LARGEST_SEQ, help_text="Any event of the step judged."
    )
    author = serializers.CharField(read_only=True, allow_null=True, help_text="Who gave it, if it is a thumb.")
    createdAt = serializers.DateTimeField(read_only=True)


class ScoresQuery(serializers.Serializer):
    limit = serializers.IntegerField(min_value=1, max_value=5000, default=1000)
    offset = serializers.IntegerField(min_value=0, max_value=10**9, default=0)


class ScoresPage(Page):
    scores = ScoreShape(many=True)


class Scores(ReplayView):
    @extend_schema(parameters=[ScoresQuery], responses=ScoresPage)
    def get(self, request: Request, id: str) -> Response:
        """A session's scores, in order of arrival."""
        replay, query = self.replay(), self.valid_query(ScoresQuery)
        page = fitting(islice(scores.listed(replay, query["offset"]), query["limit"]))
        end = query["offset"] + len(page)
        return Response({"scores": page, **page_links(request, scores.visible(replay)[end:].exists(), offset=end)})

    @extend_schema(request=ScoreShape, responses={200: ScoreShape, 201: ScoreShape})
    def post(self, request: Request, id: str) -> Response:
        """Score a run, or one step of it. The same score sent again is stored once, and answered with 200."""
        session = access_session_to_write(self.caller, id)
        score, is_new = add(session, self.caller.user, self.valid_body(ScoreShape))
        return Response(scores.describe(score, score.seq), 201 if is_new else 200)
