"""What the player's engine fetches. These routes serve our own pages, and are not part of the public API."""

from django.http import Http404, HttpResponseBase
from rest_framework import serializers
from rest_framework.request import Request
from rest_framework.response import Response

from events_app.api.reading import ReplayView
from events_app.api.streaming import streamed_if_long
from events_app.export.pieces import indented_list
from events_app.reading.find import find
from events_app.rendering import page
from events_app.rendering.moments import moments, seqs_of_moment
from events_app.rendering.panels import PANEL_TEXT, render_panel
from events_app.rendering.rows import ROW_TEXT, render_row
from events_app.rendering.surroundings import Surroundings
from events_app.rendering.terminal import terminal_chunks
from runreel.schema.event_types import EventType
from runreel.schema.events import LARGEST_SEQ
from runreel.schema.values import Record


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
        return Response(page.player_index(self.replay(), may_pack=True))


class Pieces(PlayerView):
    def get(self, request: Request, id: str) -> Response:
        """Rows and panels, each as of a seq."""
        replay, query = self.replay(), self.valid_query(PiecesQuery)
        of_rows, of_panels = ([int(seq) for seq in query[kind].split(",") if seq] for kind in ("rows", "panels"))
        around = Surroundings(replay)
        pieces: Record = {"rows": {}, "panels": {}}
        for moment in moments(replay, [*of_rows, *of_panels], most_text=ROW_TEXT):
            if moment.seq in of_rows:
                pieces["rows"][moment.seq] = render_row(around, moment)
            if moment.seq in of_panels:
                # A panel shows more of a streamed message than a row does.
                is_streamed = moment.events[-1]["type"] == EventType.CHAT_DELTA
                [shown] = moments(replay, [moment.seq], most_text=PANEL_TEXT) if is_streamed else [moment]
                pieces["panels"][moment.seq] = render_panel(around, shown, is_lazy=True)
        return Response(pieces)


class Panel(PlayerView):
    def get(self, request: Request, id: str) -> Response:
        replay, query = self.replay(), self.valid_query(MomentQuery)
        for moment in moments(replay, [query["at"]], query["whole"], most_text=0 if query["whole"] else PANEL_TEXT):
            return Response({"html": render_panel(Surroundings(replay), moment, query["whole"])})
        raise Http404("The session has no event with this seq.")


class Raw(PlayerView):
    def get(self, request: Request, id: str) -> HttpResponseBase:
        """As text, since a browser's JSON viewer would round large integers."""
        replay = self.replay()
        if not (seqs := seqs_of_moment(replay, self.valid_query(MomentQuery)["at"])):
            raise Http404("The session has no event with this seq.")
        events = (event for event, _ in replay.each(seqs, whole=True, inputs=True))
        return streamed_if_long(indented_list(events), "text/plain; charset=utf-8")


class Terminal(PlayerView):
    def get(self, request: Request, id: str) -> Response:
        replay = self.replay()
        return Response(terminal_chunks(replay, **self.valid_query(TerminalQuery)))


class Find(PlayerView):
    def get(self, request: Request, id: str) -> Response:
        replay = self.replay()
        return Response(find(replay, self.valid_query(FindQuery)["q"]))
