from collections.abc import Iterator
from typing import Any

import click
from rich.console import Console
from rich.text import Text

from runreel.analysis.calls import ERROR, MODEL, RUNNING, WAITING
from runreel.analysis.gists import record_gist
from runreel.analysis.outcomes import run_status_of
from runreel.analysis.pairing import CHUNK
from runreel.analysis.step_filter import with_context
from runreel.analysis.summary import RunSummary
from runreel.analysis.text import chat_text, reply_text, score_text, traceback_of
from runreel.analysis.tool_details import ToolDetails
from runreel.analysis.warnings import with_warning_from
from runreel.cli.local import url_option
from runreel.cli.terminal import print_json, printable, warn
from runreel.runs.functions import LineFilter
from runreel.runs.reading import Line, watch_run
from runreel.runs.repeats import each_once
from runreel.runs.spending import Spending, describe_spending, spending_on_server
from runreel.schema.event_types import EventType, RowKind
from runreel.schema.figures import format_count, format_duration
from runreel.schema.timestamps import to_iso
from runreel.schema.values import Record, as_text, first_of, one_line

_SUMMARY_LENGTH = 300
_DETAIL_LINES = 12
_STYLES = {"user": "bold blue", "thinking": "dim italic", "system": "dim", "status": "magenta"}

# None is a pause in a run that is followed.
Lines = Iterator[Line | None]


@click.command()
@click.argument("run")
@click.option("--type", "etype", help="Only lines of this type, such as tool_result or chat.")
@click.option("--tool", help="Only calls of this tool, by name or kind.")
@click.option("--min-ms", type=click.FloatRange(0), help="Only calls that took at least this long.")
@click.option("--failed", is_flag=True, default=None, help="Only failures, each with the arguments that caused it.")
@click.option("--waiting", is_flag=True, default=None, help="Only where a call paused for a person's approval.")
@click.option("--context", "-C", default=0, type=click.IntRange(0), help="Also show this many lines around each match.")
@click.option("--follow", "-f", is_flag=True, help="Keep showing lines as they are written.")
@click.option("--summary", "as_summary", is_flag=True, help="The overview: turns, changes, time, context, findings.")
@click.option("--json", "as_json", is_flag=True, help="Print each record whole, as a line of JSON.")
@url_option
def show(
    run: str, context: int, follow: bool, as_json: bool, as_summary: bool, url: str | None, **conditions: Any
) -> None:
    """Show a run's timeline. RUN is a log file, a run id, or a server's session."""
    wanted = LineFilter(**conditions)
    if as_summary:
        if wanted != LineFilter() or context or follow:
            raise click.UsageError("--summary is of the whole run, so it takes no filter, --context or --follow.")
        # Listing the commands loads this file, and should not load the overview.
        from runreel.cli.summary import print_summary

        print_summary(run, url, as_json)
        return
    console = Console(highlight=False, soft_wrap=True)
    read = watch_run(run, url, follow, warn)
    # Findings need every step, so only the unfiltered timeline keeps them.
    summary = RunSummary() if wanted == LineFilter() and not as_json else None
    if summary:
        read = _noted_in(summary, read)
    warnings: list[Record] = []
    read = _with_warnings_in(warnings, read, are_due_now=follow)
    if not (as_json or wanted.etype):
        read = (line for line in read if line is None or _tells_something(line))
    lines = each_once(read, _contents if as_json else _gist)
    count = 0
    for line, is_match in with_context(lines, wanted.matches, context):
        count += 1
        if as_json:
            caused_by = line.merged.get("arguments") if line.place.phase == ERROR else None
            print_json(line.record | ({"arguments": caused_by} if caused_by is not None else {}))
        else:
            console.print(_render(line), style="" if is_match else "dim")
    if summary and summary.model_calls:
        spending = spending_on_server(run, url) or Spending.of(summary.model_calls.values())
        console.print(describe_spending(spending.figures()), style="dim")
    for finding in summary.findings() if summary else ():
        console.print(
            Text.assemble((f"! {finding.kind:<10} ", "yellow"), f"seq {finding.seq}: {_short(finding.message)}")
        )
    for message in (warning["message"] for warning in warnings if not follow):
        if summary:
            console.print(Text.assemble((f"! {'warning':<10} ", "yellow"), one_line(printable(message), 2000)))
        else:
            warn(message)
    if not count and not as_json:
        click.echo("No failures." if wanted == LineFilter(failed=True) else "Nothing matches.", err=True)


def _noted_in(summary: RunSummary, lines: Lines) -> Lines:
    for line in lines:
        if line:
            summary.take(line.event, line.call)
        yield line


def _with_warnings_in(warnings: list[Record], lines: Lines, are_due_now: bool) -> Lines:
    for line in lines:
        yield line
        if line and (latest := with_warning_from(line.event, warnings)) is not warnings:
            for new in (warning for warning in latest if are_due_now and warning not in warnings):
                warn(new["message"])
            warnings[:] = latest


def _tells_something(line: Line) -> bool:
    is_plumbing = line.event.get("folded") is True or line.event["type"] in (
        EventType.CHAT_DELTA,
        EventType.LIVE_STATUS,
    )
    is_model_start = line.place.kind == MODEL and (line.place.phase == RUNNING or line.call is None)
    if "heading" in line.event and _repeats(line):
        return False
    return not (is_plumbing or is_model_start or line.place.phase == CHUNK or line.place.kind == RowKind.WARNING)


def _repeats(line: Line) -> bool:
    """Whether it only says that its call has become a heading."""
    earlier = [(event.get("status"), event["timestamp"]) for event in line.call_events[:-1]]
    return bool(earlier) and (
        line.place.phase == RUNNING or (line.event.get("status"), line.event["timestamp"]) in earlier
    )


def _gist(line: Line) -> object:
    """A model call whose figures have grown is no news."""
    return reply_text(line.merged) if line.place.kind == MODEL else _describe(line)


def _contents(line: Line) -> object:
    return line.event | {"seq": 0, "timestamp": 0}


def _render(line: Line) -> Text:
    event = line.event
    prefix = f"{event['seq']:>5} {to_iso(event['timestamp'])[11:19]} {'│ ' if line.place.lane else ''}"
    label, style, summary = _describe(line)
    if event.get("copied") is True:
        label, style = f"(copied) {label}", "dim"
    text = Text.assemble((prefix, "dim"), (_short(label), style), " ", _short(summary))
    details = {}
    if line.place.phase == ERROR and line.call:
        call = ToolDetails(line.merged)
        details = {"args ": as_text(call.arguments), "error": call.error}
    for name, detail in (details | {"trace": traceback_of(event)}).items():
        if detail:
            text.append(f"\n{'':17}{name} ", "dim").append(_block(detail), "red" if name == "error" else "")
    return text


def _describe(line: Line) -> tuple[str, str, str]:
    event, kind, call = line.event, line.place.kind, line.call
    if call and line.place.phase != CHUNK:
        merged = ToolDetails(line.merged)
        took = "" if call.duration_ms is None else f"({format_duration(call.duration_ms)}) "
        took += "(run by the provider) " * (merged.event.get("providerRan") is True)
        if line.place.phase == ERROR:
            return f"✕ {call.name}", "bold red", took + (f"exit {merged.exit_code}" if merged.exit_code else "")
        if line.place.phase == WAITING:
            return f"‖ {call.name}", "yellow", f"(waiting for approval) {merged.summary}"
        if kind == MODEL:
            tokens = f"{format_count(call.input_tokens)} → {format_count(call.output_tokens)} " * bool(
                call.input_tokens
            )
            return f"◆ {call.name or 'model'}", "dim", took + tokens + reply_text(merged.event)
        if line.place.phase == RUNNING:
            return f"→ {call.name}", "cyan", merged.summary
        return f"✓ {call.name}", "green", took + (merged.output or as_text(merged.event.get("result")))
    if event["type"] == EventType.TOOL_USED:
        copy = ToolDetails(event)
        return copy.name, "dim", copy.summary or copy.output
    if kind == RowKind.BRANCH:
        place = f"seq {line.after_seq}" if line.after_seq else "an earlier point" if event["after"] else "the start"
        return "← went back", "yellow", f"to {place}; what came since is undone. {as_text(event.get('description'))}"
    if kind == RowKind.STATUS:
        style = "bold red" if line.place.phase == ERROR else _STYLES[kind]
        return (
            f"■ {run_status_of(event) or as_text(event.get('agentStatus'))}",
            style,
            as_text(first_of(event, "errorMsg", "description", "status")),
        )
    if event["type"] in (EventType.CHAT, EventType.EXPLANATION):
        return f"{kind}:", _STYLES.get(kind, "bold"), chat_text(event)
    if event["type"] == EventType.SCORE:
        return "score", "magenta", score_text(event)
    said = as_text(first_of(event, "content", "title", "fileName", "text", "tasks")) or record_gist(event)
    return event["type"], "dim", " · ".join(filter(None, (said, as_text(first_of(event, "queueStatus", "status")))))


def _short(text: str) -> str:
    return one_line(printable(text[: _SUMMARY_LENGTH * 8]), _SUMMARY_LENGTH)


def _block(text: str) -> str:
    """The start and end of a long text, since an error's cause is usually at one or the other."""
    if len(text) > 4000:
        text = f"{text[:1500]}\n…\n{text[-2000:]}"
    lines = printable(text).strip().split("\n")
    if len(lines) > _DETAIL_LINES:
        lines = [*lines[:3], "…", *lines[4 - _DETAIL_LINES :]]
    return f"\n{'':23}".join(lines)
