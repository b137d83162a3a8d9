"""What the player's engine fetches. These routes serve our own pages, and are not part of the public API."""

from django.http import Http404, HttpResponse, HttpResponseBase
from rest_framework import serializers
from rest_framework.request import Request
from rest_framework.response import Response

from events_app.api.reading import ReplayView
from events_app.api.serializers import LARGEST_SEQ
from events_app.reading.find import find
from events_app.rendering import page
from events_app.rendering.moments import moments
from events_app.rendering.panels import render_panel
from events_app.rendering.rows import render_row
from events_app.rendering.terminal import terminal_chunks
from runreel.analysis.calls import MODEL
from runreel.schema.values import as_text


class PiecesQuery(serializers.Serializer):
    rows = serializers.RegexField(r"^[0-9]{1,9}(,[0-9]{1,9}){0,199}$", default="")
    panels = serializers.RegexField(r"^[0-9]{1,9}(,[0-9]{1,9}){0,7}$", default="")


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


class Pieces(PlayerView):
    def get(self, request: Request, id: str) -> Response:
        """Rows and panels, each as of a seq."""
        replay, query = self.replay(), self.valid_query(PiecesQuery)
        of_rows, of_panels = ([int(seq) for seq in query[kind].split(",") if seq] for kind in ("rows", "panels"))
        found = {moment.seq: moment for moment in moments(replay, [*of_rows, *of_panels])}
        # Only a model call's panel needs its input, which is the whole history.
        calls = [seq for seq in of_panels if seq in found and found[seq].place.kind == MODEL]
        found |= {moment.seq: moment for moment in moments(replay, calls, inputs=True)} if calls else {}
        return Response(
            {
                "rows": {seq: render_row(replay, found[seq]) for seq in of_rows if seq in found},
                "panels": {seq: render_panel(replay, found[seq], is_lazy=True) for seq in of_panels if seq in found},
            }
        )


class Panel(PlayerView):
    def get(self, request: Request, id: str) -> Response:
        replay, query = self.replay(), self.valid_query(MomentQuery)
        for moment in moments(replay, [query["at"]], whole=query["whole"], inputs=True):
            return Response({"html": render_panel(replay, moment, query["whole"])})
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
