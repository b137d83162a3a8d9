"""`runreel list` and `runreel search`."""

import re
from collections import Counter
from collections.abc import Callable, Sequence
from functools import partial
from typing import Any

import click
from rich.cells import cell_len, set_cell_size
from rich.console import Console
from rich.text import Text

from runreel.cli.local import source_at, url_option
from runreel.cli.terminal import print_json, printable, printable_line
from runreel.runs.asking import OF_SEARCH, OF_SESSIONS, Filter, gather, next_query, query_of, search_query_of
from runreel.schema.figures import format_dollars, format_duration
from runreel.schema.values import Record, clean_text

_PLAIN_ID = re.compile(r"\w[\w.:@+-]{0,47}", re.ASCII)
_STYLES = {"error": "red", "stale": "yellow", "waiting": "yellow", "running": "green"}
_FIGURES = ("Steps", "Failed", "Time", "Cost")


def _not_empty(context: click.Context, option: click.Parameter, value: str | None) -> str | None:
    """The API takes an empty filter for none, so an unset shell variable would match everything."""
    if value == "":
        raise click.BadParameter("it is empty.")
    return value and clean_text(value)


def _option(each: Filter) -> Callable:
    """`userId` is `--user-id`, and also `--userId`."""
    flag = re.sub("[A-Z]", lambda capital: f"-{capital[0].lower()}", each.name)
    if each.type is bool:
        flags = f"--{flag}" if flag.startswith("no-") else f"--{flag}/--no-{flag}"
        return click.option(flags, each.name, is_flag=True, default=None, help=each.help)
    names = dict.fromkeys(["-q", "--q"] if flag == "q" else [f"--{flag}", f"--{each.name}"])
    check = _not_empty if each.type is str else None
    return click.option(*names, each.name, type=each.type, callback=check, help=each.help)


def _options(filters: Sequence[Filter], cursor: str) -> Callable:
    options = [
        *map(_option, filters),
        click.option("--limit", "-n", type=click.IntRange(1), default=30, show_default=True, help="How many to show."),
        click.option("--all", "everything", is_flag=True, help="Show all, with no limit."),
        click.option(f"--{cursor}", type=click.IntRange(0), help="Go on from where the last page ended."),
        click.option("--json", "as_json", is_flag=True, help="Print JSON, in the shape of the API's reply."),
        url_option,
    ]

    def add(command: Callable) -> Callable:
        for option in reversed(options):
            command = option(command)
        return command

    return add


@click.command("list")
@_options(OF_SESSIONS, "offset")
def list_sessions(limit: int, everything: bool, as_json: bool, url: str | None, **filters: Any) -> None:
    """List the sessions of a server or of this machine's installation, the newest first."""
    source = source_at(url)
    get = partial(source.get, "/api/sessions")
    page = gather(get, query_of(filters), "sessions", None if everything else limit, 500)
    if as_json:
        print_json(page, indent=2)
        return
    _print_table(_session_rows(page["sessions"]))
    _print_ending(page, "sessions", "offset", source.place)


@click.command()
@click.argument("words", nargs=-1)
@_options(OF_SEARCH, "before")
def search(
    words: tuple[str, ...], limit: int, everything: bool, as_json: bool, url: str | None, **filters: Any
) -> None:
    """Search messages, commands, output and errors in all sessions. '"Two words"' is a phrase."""
    query, source = search_query_of(clean_text(" ".join(words)), filters), source_at(url)
    page = gather(partial(source.get, "/api/search"), query, "results", None if everything else limit, 200)
    if as_json:
        print_json(page, indent=2)
        return
    console = Console(highlight=False, soft_wrap=True)
    for hit in page["results"]:
        name = (_name_of(hit["externalId"], hit["sessionId"]), "bold")
        console.print(Text.assemble(name, f"  seq {hit['seq']}  ", (printable_line(hit["title"], 80), "blue")))
        console.print(
            Text.assemble(f"  {printable_line(hit['snippet'], 400)}\n  ", (printable_line(hit["url"], 400), "dim"))
        )
    _print_ending(page, "results", "before", source.place)


def _name_of(external_id: str, own_id: str) -> str:
    """One that can be pasted into a command."""
    return external_id if _PLAIN_ID.fullmatch(external_id) else printable_line(own_id, 36)


def _session_rows(sessions: list[Record]) -> list[dict[str, str]]:
    namesakes = Counter(session["externalId"] for session in sessions)
    has_projects = len({session["project"] for session in sessions}) > 1
    return [
        {
            "Session": _name_of(session["externalId"] * (namesakes[session["externalId"]] == 1), session["id"]),
            "Status": printable_line(session["status"], 10),
            "Created (UTC)": printable_line(session["createdAt"][:16].replace("T", " "), 16),
            "Steps": str(session["stats"]["toolCalls"]),
            "Failed": str(session["stats"]["failedToolCalls"]),
            "Time": format_duration(session["durationMs"]),
            "Cost": format_dollars(session["stats"]["costUsd"], session["stats"]["costPartial"]),
            "Project": printable_line(session["project"], 24) * has_projects,
            "User": printable_line(session.get("userId"), 24),
            "Version": printable_line(session.get("version"), 24),
            "Environment": printable_line(session.get("environment"), 24),
            "Title": printable_line(session["title"], 120),
        }
        for session in sessions
    ]


def _print_table(rows: list[dict[str, str]]) -> None:
    """A line for each row, for grep. A terminal cuts the title short, and never an id."""
    if not rows:
        return
    console = Console(highlight=False, soft_wrap=True)
    names = [name for name in rows[0] if any(row[name] for row in rows)]
    widths = {name: max(len(name), *(cell_len(row[name]) for row in rows)) for name in names}
    room = max(console.width - sum(widths[name] + 2 for name in names if name != "Title"), 20)
    for number, row in enumerate([dict(zip(names, names, strict=True)), *rows]):
        cells = {
            name: Text(row[name].rjust(width) if name in _FIGURES else set_cell_size(row[name], width))
            for name, width in widths.items()
        }
        cells["Status"].stylize(_STYLES.get(row["Status"], ""))
        if "Title" in cells:
            cells["Title"] = Text(row["Title"])
            cells["Title"].truncate(room if console.is_terminal else widths["Title"], overflow="ellipsis")
        console.print(Text("  ").join(cells.values()), style="" if number else "bold")


def _print_ending(page: Record, name: str, cursor: str, place: str) -> None:
    if following := next_query(page):
        click.echo(printable(f"There may be more: add --{cursor} {following[cursor]}, or --all."), err=True)
    elif not page[name]:
        click.echo(printable(f"No {name} found in {place}."), err=True)
