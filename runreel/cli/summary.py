"""Prints a run's overview."""

from collections.abc import Iterator

from rich.console import Console
from rich.text import Text

from runreel.analysis.changes.cumulative import LACKS
from runreel.analysis.mcp_names import readable_name
from runreel.cli.terminal import print_json, printable_line, warn
from runreel.runs.overview import overview_of
from runreel.schema.figures import counted, format_count, format_dollars, format_duration
from runreel.schema.values import Record

_USES = {"modelMs": "model", "toolsMs": "tools", "waitingMs": "waiting for a person", "idleMs": "idle"}
_MOST_TOOLS = 10


def print_summary(run: str, url: str | None, as_json: bool) -> None:
    overview = overview_of(run, url, warn)
    if as_json:
        print_json(overview)
        return
    console = Console(highlight=False, soft_wrap=True)
    parts = {"Outline": _outline, "Changes": _changes, "Time and money": _time, "Context": _context}
    for title, part in (parts | {"Worth a look": _findings}).items():
        if lines := list(part(overview)):
            console.print(Text("\n").join([Text("\n" * (title != "Outline") + title, "bold"), *lines]))


def _cost(figures: Record) -> str:
    return "" if figures["costUsd"] is None else format_dollars(figures["costUsd"], figures["costPartial"])


def _joined(*parts: object) -> str:
    return ", ".join(str(part) for part in parts if part)


def _outline(overview: Record) -> Iterator[Text]:
    if opening := overview["opening"]:
        yield from _turn(opening | {"prompt": "(before the first prompt)" if overview["turns"] else "(no prompt)"}, "")
    for turn in overview["turns"]:
        yield from _turn(turn, "")
    if not (opening or overview["turns"]):
        yield Text("  No turns and no steps.", "dim")


def _turn(turn: Record, indent: str) -> Iterator[Text]:
    figures = _joined(
        turn["toolCalls"] and counted(turn["toolCalls"], "step"),
        turn["failedToolCalls"] and f"{turn['failedToolCalls']} failed",
        turn["workMs"] and format_duration(turn["workMs"]),
        _cost(turn),
        *(word for word in ("undone", "copied") if turn[word]),
    )
    prompt = printable_line(turn["prompt"]) or ("(a subagent)" if indent else "(no words)")
    yield Text.assemble((f"{turn['seq']:>6} {indent}", "dim"), (prompt, "blue"), (figures and f"  ({figures})", "dim"))
    if turn["answer"]:
        yield Text.assemble((f"{'':6} {indent}→ ", "dim"), printable_line(turn["answer"]))
    for subagent in turn["subagents"]:
        yield from _turn(subagent, f"{indent}│ ")


def _changes(overview: Record) -> Iterator[Text]:
    for file in overview["files"]:
        note = _joined(
            file["status"] != "modified" and file["status"],
            file["lacks"] and f"not in the patch: {LACKS[file['lacks']]}",
        )
        counts = ((f"{file['added']:+6}", "green"), (f" -{file['removed']:<5} ", "red"))
        yield Text.assemble(*counts, printable_line(file["name"], 300), (note and f"  ({note})", "dim"))
    for file in overview["filesChangedByCommands"]:
        yield Text.assemble(f"{'':14}", printable_line(file["name"], 300), ("  (by a command)", "dim"))


def _time(overview: Record) -> Iterator[Text]:
    time = overview["time"]
    if time["totalMs"] and (time["modelMs"] or time["toolsMs"] or not time["timesEstimated"]):
        uses = _USES | {"idleMs": "not in the log"} if time["timesEstimated"] else _USES
        shares = _joined(*(f"{label} {format_duration(time[name])}" for name, label in uses.items() if time[name]))
        is_rough = time["inferred"] or time["timesEstimated"]
        yield Text(f"  {format_duration(time['totalMs'])}: {shares}{' (partly estimated)' * is_rough}")
    for model in time["byModel"]:
        tokens = f"{format_count(model['inputTokens'])} tokens in, {format_count(model['outputTokens'])} out"
        took = model["ms"] and format_duration(model["ms"])
        figures = _joined(counted(model["calls"], "call"), took, model["inputTokens"] and tokens, _cost(model))
        yield Text.assemble(f"  {printable_line(model['model'], 40) or 'model':<28} ", (figures, "dim"))
    for tool in time["byTool"][:_MOST_TOOLS]:
        failed, took = tool["failed"] and f"{tool['failed']} failed", tool["ms"] and format_duration(tool["ms"])
        waited = tool["waitingMs"] and f"{format_duration(tool['waitingMs'])} waiting for a person"
        figures = _joined(counted(tool["calls"], "call"), failed, took, waited)
        yield Text.assemble(f"  {printable_line(readable_name(tool['tool']), 40) or 'tool':<28} ", (figures, "dim"))
    if (more := len(time["byTool"]) - _MOST_TOOLS) > 0:
        yield Text(f"  and {counted(more, 'other tool')}", "dim")


def _context(overview: Record) -> Iterator[Text]:
    if calls := overview["context"]:
        sizes = [call["inputTokens"] for call in calls]
        first, most, last = map(format_count, (sizes[0], max(sizes), sizes[-1]))
        yield Text(f"  {first} input tokens at first, {most} at most, {last} at last")
    for call in (call for call in calls if call["compacted"]):
        yield Text.assemble((f"{call['seq']:>6} ", "dim"), f"compacted to {format_count(call['inputTokens'])}")
    for step in overview["largestResults"]:
        what = printable_line(f"{readable_name(step['tool'])} {step['summary']}")
        yield Text.assemble((f"{step['seq']:>6} ", "dim"), f"+{format_count(step['tokens'])} from {what}")


def _findings(overview: Record) -> Iterator[Text]:
    for group in overview["findings"]:
        first, more = group["examples"][0], group["count"] - 1
        yield Text.assemble(
            (f"{first['seq']:>6} ", "dim"),
            (f"{group['kind']:<10} ", "yellow"),
            printable_line(first["message"]) + f" (and {more} more)" * bool(more),
            (f"  {printable_line(first['error'] or first['summary'])}".rstrip(), "dim"),
        )
