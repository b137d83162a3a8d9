"""The dashboard's report as Markdown."""

import re
from collections.abc import Iterable, Sequence

from runreel.schema.figures import format_count, format_dollars, format_duration
from runreel.schema.values import Record, one_line

_TOTALS = ("Sessions", "Steps", "Failed steps", "Tokens in", "Tokens out", "Cost")
_MARKUP = re.compile(r"[\\`*_\[\]<>|&#!~]")


def as_markdown(report: Record) -> str:
    days = [[day["date"], *_totals(day)] for day in (*report["days"], {**report["totals"], "date": "All"})]
    projects = [[_plain(project["project"]), *_totals(project)] for project in report["projects"]]
    sections = [
        f"# Agent runs, {report['from']} to {report['to']} ({report.get('timeZone', 'UTC')})",
        _table(("Day", *_TOTALS), days),
        "## Projects",
        _table(("Project", *_TOTALS), projects),
        "## Tools",
        _table(("Tool", "Calls", "Failures", "p50", "p95", "Week before"), map(_tool, report["tools"])),
    ]
    return "\n\n".join(sections)


def _totals(figures: Record) -> list[object]:
    rate = "" if figures["failureRate"] is None else f" ({figures['failureRate']:.1%})"
    tokens = (format_count(figures[name]) for name in ("inputTokens", "outputTokens"))
    return [
        figures["sessions"],
        figures["toolCalls"],
        f"{figures['failedToolCalls']}{rate}",
        *tokens,
        format_dollars(figures["costUsd"]) + " (partial)" * figures.get("costPartial", False),
    ]


def _tool(tool: Record) -> list[object]:
    times = ("–" if tool[name] is None else format_duration(tool[name]) for name in ("p50Ms", "p95Ms"))
    before = f"{tool['callsWeekBefore']}{' **(calls doubled)**' if tool['doubled'] else ''}"
    return [_plain(tool["tool"]), tool["calls"], tool["failures"], *times, before]


def _table(headings: Sequence[str], rows: Iterable[Sequence[object]]) -> str:
    lines = (headings, ["---", *["---:"] * (len(headings) - 1)], *rows)
    return "\n".join(f"| {' | '.join(map(str, line))} |" for line in lines)


def _plain(text: str) -> str:
    return _MARKUP.sub(r"\\\g<0>", one_line(text, 128))
