from drf_spectacular.utils import extend_schema, inline_serializer
from rest_framework import serializers
from rest_framework.request import Request
from rest_framework.response import Response

from events_app.api.reading import ReplayView
from events_app.insight import comments
from runreel.schema.events import LARGEST_SEQ
from sessions_app.access import access_session
from sessions_app.api.base import ApiView


class CommentShape(serializers.Serializer):
    id = serializers.IntegerField(read_only=True)
    seq = serializers.IntegerField(min_value=1, max_value=LARGEST_SEQ, help_text="Any event of the step.")
    author = serializers.CharField(read_only=True, allow_null=True)
    text = serializers.CharField(max_length=comments.LONGEST_TEXT)
    createdAt = serializers.DateTimeField(read_only=True)


class CommentList(ReplayView):
    @extend_schema(responses=inline_serializer("Comments", {"comments": CommentShape(many=True)}))
    def get(self, request: Request, id: str) -> Response:
        """The comments on a session's steps."""
        return Response({"comments": comments.visible(self.replay())})


class Commenting(CommentList):
    @extend_schema(request=CommentShape, responses={201: CommentShape})
    def post(self, request: Request, id: str) -> Response:
        """Comment on a step."""
        session = access_session(self.caller, id)
        return Response(comments.add(session, self.caller.user, **self.valid_body(CommentShape)), 201)


class CommentDetail(ApiView):
    @extend_schema(responses={204: None})
    def delete(self, request: Request, id: str, number: int) -> Response:
        """Delete a comment."""
        comments.remove(access_session(self.caller, id), self.caller, number)
        return Response(status=204)
