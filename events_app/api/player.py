"""What the player's engine fetches. These routes serve our own pages, and are not part of the public API."""

from django.http import Http404, HttpResponse, HttpResponseBase
from rest_framework import serializers
from rest_framework.request import Request
from rest_framework.response import Response

from events_app.api.reading import ReplayView
from events_app.api.serializers import LARGEST_SEQ
from events_app.reading.find import find
from events_app.rendering import page, panels, rows
from events_app.rendering.moments import moments
from events_app.rendering.terminal import terminal_chunks
from runreel.values import as_text


class RowsQuery(serializers.Serializer):
    at = serializers.RegexField(r"^[0-9]{1,9}(,[0-9]{1,9}){0,199}$")


class MomentQuery(serializers.Serializer):
    at = serializers.IntegerField(min_value=0, max_value=LARGEST_SEQ)
    whole = serializers.BooleanField(default=False)


class TerminalQuery(serializers.Serializer):
    row = serializers.IntegerField(min_value=0, max_value=2**53)
    after = serializers.IntegerField(min_value=0, max_value=LARGEST_SEQ, default=0)


class FindQuery(serializers.Serializer):
    q = serializers.CharField(max_length=500, trim_whitespace=False)


class PlayerView(ReplayView):
    schema = None


class Index(PlayerView):
    def get(self, request: Request, id: str) -> Response:
        return Response(page.player_index(self.replay()))


class Rows(PlayerView):
    def get(self, request: Request, id: str) -> Response:
        replay = self.replay()
        return Response(rows.render_rows(replay, [int(seq) for seq in self.valid_query(RowsQuery)["at"].split(",")]))


class Panel(PlayerView):
    def get(self, request: Request, id: str) -> Response:
        replay, query = self.replay(), self.valid_query(MomentQuery)
        for moment in moments(replay, [query["at"]], whole=query["whole"], inputs=True):
            return Response({"html": panels.render_panel(replay, moment, query["whole"])})
        raise Http404("The session has no event with this seq.")


class Raw(PlayerView):
    def get(self, request: Request, id: str) -> HttpResponseBase:
        """As text, since a browser's JSON viewer would round large integers."""
        replay = self.replay()
        for moment in moments(replay, [self.valid_query(MomentQuery)["at"]], whole=True, inputs=True):
            return HttpResponse(as_text(moment.events, indent=2), content_type="text/plain; charset=utf-8")
        raise Http404("The session has no event with this seq.")


class Terminal(PlayerView):
    def get(self, request: Request, id: str) -> Response:
        replay = self.replay()
        return Response(terminal_chunks(replay, **self.valid_query(TerminalQuery)))


class Find(PlayerView):
    def get(self, request: Request, id: str) -> Response:
        replay = self.replay()
        return Response(find(replay, self.valid_query(FindQuery)["q"]))
