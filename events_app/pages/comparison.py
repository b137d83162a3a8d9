"""The admin's comparison of two runs."""

from django.core.paginator import Paginator
from django.http import HttpRequest, HttpResponse
from django.utils.translation import gettext
from django.utils.translation import gettext_lazy as _

from events_app.insight.compared_run import ANSWER, PROMPT
from events_app.insight.comparison import Comparison
from events_app.reading.replay import Replay
from events_app.rendering import code
from runreel.analysis.alignment import ARGUMENTS, ONLY_A, ONLY_B, RESULT, SAME, TEXT
from runreel.analysis.diffs import MOST_LINES_SHOWN
from runreel.errors import InvalidInput
from runreel.messages.message import SYSTEM
from runreel.schema.values import Record, as_count
from sessions_app.access import access_session, caller_of
from sessions_app.admin.base import admin_page

_PAIRS_A_PAGE = 100
_SHOWN_FIELDS = ("number", "seq", "endSeq", "toolName", "summary", "status", "durationMs")
_ROLES = {SYSTEM: _("System prompt"), PROMPT: _("Prompt"), ANSWER: _("Answer")}
_FIGURES = {
    "durationMs": _("Length"),
    "toolCalls": _("Steps"),
    "failedToolCalls": _("Failures"),
    "inputTokens": _("Input tokens"),
    "outputTokens": _("Output tokens"),
    "costUsd": _("Cost"),
}
_VERDICTS = {
    SAME: "=",
    RESULT: _("other result"),
    ARGUMENTS: _("other arguments"),
    TEXT: _("other words"),
    ONLY_A: _("only in A"),
    ONLY_B: _("only in B"),
}


def compare_page(request: HttpRequest) -> HttpResponse:
    a, b = (Replay(access_session(caller_of(request), request.GET.get(side, ""))) for side in "ab")
    context: Record = {"title": gettext("Compare two runs"), "a": a.session, "b": b.session}
    try:
        comparison = Comparison(a, b)
    except InvalidInput as error:
        return admin_page(request, "compare", problem=str(error), **context)
    step, message = comparison.first_step_difference, comparison.first_message_difference
    # Prompts often differ on purpose, and then the question is where the work parts.
    first = message if step is None else step
    opened = first if (asked := as_count(request.GET.get("at"))) is None else asked
    places = range(len(comparison.pairs))
    number = as_count(request.GET.get("page")) or (opened or 0) // _PAIRS_A_PAGE + 1
    page = Paginator(places, _PAIRS_A_PAGE).get_page(number)
    return admin_page(
        request,
        "compare",
        figures=[(_FIGURES[name], figure, name) for name, figure in comparison.figures().items()],
        branch=(branch := comparison.branch) and branch | {"new": "B" if branch["of"] == "a" else "A"},
        first=first,
        first_step=step,
        first_message=message,
        is_after_a_message=message is not None and message < (first or 0),
        opened=opened,
        later=None if first is None else comparison.first_difference_among(places[page.end_index() :]),
        page=page,
        pairs=[_shown(pair) | {"at": at} for at, pair in zip(page, comparison.describe(page), strict=True)],
        **context,
    )


def _shown(pair: Record) -> Record:
    """Without the steps' words, which can be long."""
    a, b = (
        side and {name: side.get(name) for name in _SHOWN_FIELDS} | {"role": _ROLES.get(side.get("role"))}
        for side in (pair["a"], pair["b"])
    )
    is_other_tool = a and b and a["toolName"] != b["toolName"]
    return {
        "difference": pair["difference"],
        "verdict": gettext("other tool") if is_other_tool else _VERDICTS[pair["difference"]],
        "a": a,
        "b": b,
        "diff": pair["diff"] and code.patch_listing(pair["diff"], "", MOST_LINES_SHOWN),
    }
