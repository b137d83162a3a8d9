import os
from collections.abc import Iterator
from pathlib import Path

import click
from rich.console import Console
from rich.table import Column, Table
from rich.text import Text

from runreel.cli.local import local_installation, url_option
from runreel.cli.terminal import print_json, printable, warn
from runreel.cli.weekly import as_markdown
from runreel.formats.logfile import UnknownFormat, logs_in
from runreel.recording.client import Client
from runreel.runs.reading import Line, read_run
from runreel.runs.spending import Spending, describe_spending, spending_on_server
from runreel.runs.stats import run_stats
from runreel.schema.figures import format_duration
from runreel.schema.values import Record


@click.command()
@click.argument("runs", nargs=-1)
@click.option("--weekly", is_flag=True, help="The dashboard's report for the last seven days, as Markdown.")
@click.option("--tz", metavar="ZONE", help="With --weekly: the time zone of its days.  [default: UTC]")
@click.option("--json", "as_json", is_flag=True, help="Print JSON.")
@url_option
def stats(runs: tuple[str, ...], weekly: bool, tz: str | None, as_json: bool, url: str | None) -> None:
    """Count calls, failures and time by tool. Each of RUNS is a log file or folder, a run id, or a session."""
    if weekly == bool(runs):
        raise click.UsageError("Name a run, or ask for --weekly.")
    if tz and not weekly:
        raise click.UsageError("--tz goes with --weekly.")
    if weekly and url:
        figures = Client(url).request("GET", "/api/stats", params={"days": 7, "tz": tz or "UTC"})
    elif weekly:
        figures = local_installation().report(7, tz or "UTC")
    else:
        figures = run_stats(each for run in runs for each in _runs_in(run, url))
    if as_json:
        print_json(figures, indent=2)
    elif weekly:
        click.echo(printable(as_markdown(figures)))
    else:
        _print_table(figures)


def _runs_in(name: str, url: str | None) -> Iterator[tuple[Iterator[Line], Spending | None]]:
    if os.path.isdir(name):  # noqa: PTH112 (a name that cannot be a path must not raise)
        yield from ((_lines_if_known(path), None) for path in logs_in(Path(name)))
    else:
        yield read_run(name, url, warn=warn), spending_on_server(name, url)


def _lines_if_known(path: Path) -> Iterator[Line]:
    try:
        yield from read_run(path, warn=lambda message: warn(f"{path}: {message}"))
    except UnknownFormat:
        warn(f"{path}: skipped, being in no known format.")


def _print_table(figures: Record) -> None:
    numbers = (Column(name, justify="right") for name in ("Calls", "Failures", "Total time", "p50", "p95"))
    table = Table("Tool", *numbers, box=None)
    for tool in figures["tools"]:
        times = (
            "–" if tool["p50Ms"] is None else format_duration(tool[name]) for name in ("totalMs", "p50Ms", "p95Ms")
        )
        failures = Text(str(tool["failures"]), "red" if tool["failures"] else "dim")
        table.add_row(Text(printable(tool["tool"])), str(tool["calls"]), failures, *times)
    console = Console(highlight=False)
    console.print(table)
    console.print(f"\n {describe_spending(figures)}")
