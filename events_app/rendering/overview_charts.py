"""The overview's charts. Their marks are many, and a template's loop would take longer than working them out."""

from html import escape

from django.utils.safestring import SafeString, mark_safe
from django.utils.translation import gettext
from django.utils.translation import gettext_lazy as _

from runreel.analysis.mcp_names import readable_name
from runreel.analysis.overview.lanes import WIDTH
from runreel.schema.figures import format_count, format_duration
from runreel.schema.values import Record

_USES = {"model": _("Model"), "tools": _("Tools"), "waiting": _("Waiting for a person"), "idle": _("Idle")}
_LANES = _USES | {"waiting": _("Person"), "subagents": _("Subagents")}
# Rows of a table: those in sight, and those in all.
_FIRST_LISTED, _MOST_LISTED = 6, 200
_MOST_COLUMNS = 160
_FEWEST_COLUMNS = 16
_NARROWEST_BAR = 2.5
_HEIGHT = 100


def time_charts(time: Record) -> Record:
    total, tools, models = time["totalMs"], time["byTool"], time["byModel"]
    longest = max((tool["ms"] + tool["waitingMs"] for tool in tools), default=0) or 1
    metered = [tool | _meter(tool, longest) for tool in tools[:_MOST_LISTED]]
    # Gaps between made-up times say nothing of what went on.
    labels = _USES | {"idle": _("Not in the log")} if time["timesEstimated"] else _USES
    return {
        "has_times": total and (time["modelMs"] or time["toolsMs"] or not time["timesEstimated"]),
        "shares": [
            {
                "use": use,
                "label": label,
                "ms": ms,
                "percent": f"{100 * ms / total:.2f}",
            }
            for use, label in labels.items()
            if (ms := time[f"{use}Ms"]) * 1000 > total
        ],
        "lanes": [(_LANES[lane["name"]], list(map(_track, lane["tracks"]))) for lane in time["chart"]["lanes"]],
        "tools": metered[:_FIRST_LISTED],
        "more_tools": metered[_FIRST_LISTED:],
        "models": models[:_FIRST_LISTED],
        "more_models": models[_FIRST_LISTED:_MOST_LISTED],
        "unlisted": sum(max(0, len(listed) - _MOST_LISTED) for listed in (tools, models)),
    }


def _meter(tool: Record, longest: int) -> Record:
    parts = (("tools", tool["ms"]), ("waiting", tool["waitingMs"]))
    return {"ms": sum(ms for _, ms in parts), "meter": [(use, f"{100 * ms / longest:.1f}") for use, ms in parts if ms]}


def _track(bars: list[Record]) -> SafeString:
    names = {use: str(label) for use, label in _USES.items()}
    marks = []
    for bar in bars:
        name = readable_name(bar["name"]) if bar["use"] != "waiting" else ""
        others = f" +{bar['count'] - 1}" if bar["count"] > 1 else ""
        title = f"{name or names[bar['use']]}{others} · {format_duration(bar['ms'])}"
        width = max(bar["width"], _NARROWEST_BAR)
        marks.append(
            f'<rect class="{"failed" if bar["failed"] else bar["use"]}" x="{min(bar["x"], WIDTH - width)}" '
            f'width="{width}" height="1" data-go="{bar["seq"]:d}"><title>{escape(title)}</title></rect>'
        )
    return mark_safe("".join(marks))


def context_chart(calls: list[Record]) -> Record | None:
    """Past `_MOST_COLUMNS`, a column is the largest of several calls."""
    if not (peak := max((call["inputTokens"] for call in calls), default=0)):
        return None
    size = -(-len(calls) // _MOST_COLUMNS)
    groups = [calls[at : at + size] for at in range(0, len(calls), size)]
    words = gettext("%(input)s tokens, %(cached)s from the cache")
    marks = []
    for at, group in enumerate(groups):
        call = max(group, key=lambda call: call["inputTokens"])
        whole, cached = (round(_HEIGHT * call[name] / peak, 1) for name in ("inputTokens", "cachedTokens"))
        title = words % {"input": format_count(call["inputTokens"]), "cached": format_count(call["cachedTokens"])}
        marks.append(
            f'<g data-go="{call["seq"]:d}" class="{"subagent" * call["subagent"]}"><title>{escape(title)}</title>'
            f'<path class="fresh" d="M{at + 0.1} {_HEIGHT - cached}h.8V{_HEIGHT - whole}h-.8z"/>'
            f'<path class="cached" d="M{at + 0.1} {_HEIGHT}h.8v-{cached}h-.8z"/></g>'
        )
        if any(call["compacted"] for call in group):
            marks.append(f'<path class="compaction" d="M{at} 0V{_HEIGHT}"/>')
    return {
        "marks": mark_safe("".join(marks)),
        "columns": max(len(groups), _FEWEST_COLUMNS),
        "peak": peak,
        "half": peak // 2,
        "calls": len(calls),
        "compactions": sum(call["compacted"] for call in calls),
        "has_cache": any(call["cachedTokens"] for call in calls),
        "has_subagents": any(call["subagent"] for call in calls),
    }
