"""The admin's comparison of two runs."""

from django.core.paginator import Paginator
from django.http import HttpRequest, HttpResponse
from django.utils.translation import gettext

from events_app.insight.comparison import Comparison
from events_app.reading.replay import Replay
from events_app.rendering import code
from runreel.errors import InvalidInput
from runreel.schema.values import Record, as_count
from sessions_app.access import access_session, caller_of
from sessions_app.admin.base import admin_page

_PAIRS_A_PAGE = 100
_DIFF_LINES = 40
_STEP_FIELDS = ("number", "seq", "endSeq", "toolName", "summary", "status", "durationMs")


def compare_page(request: HttpRequest) -> HttpResponse:
    a, b = (Replay(access_session(caller_of(request), request.GET.get(side, ""))) for side in "ab")
    context: Record = {"title": gettext("Compare two runs"), "a": a.session, "b": b.session}
    try:
        comparison = Comparison(a, b)
    except InvalidInput as error:
        return admin_page(request, "compare", problem=str(error), **context)
    first = comparison.first_difference
    number = as_count(request.GET.get("page")) or (first or 0) // _PAIRS_A_PAGE + 1
    page = Paginator(comparison.pairs, _PAIRS_A_PAGE).get_page(number)
    start = (page.number - 1) * _PAIRS_A_PAGE
    described = enumerate(comparison.describe(start, start + _PAIRS_A_PAGE), start)
    pairs = [_shown(pair) | {"is_first": at == first} for at, pair in described]
    return admin_page(request, "compare", figures=comparison.figures(), first=first, page=page, pairs=pairs, **context)


def _shown(pair: Record) -> Record:
    """Without the steps' words, which can be long."""
    steps = {side: pair[side] and {name: pair[side][name] for name in _STEP_FIELDS} for side in "ab"}
    return pair | steps | {"diff": pair["diff"] and code.patch_listing(pair["diff"], "", _DIFF_LINES)}
