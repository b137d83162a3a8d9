"""Shows what an import would send, and asks."""

import sys
from collections import Counter, defaultdict
from collections.abc import Callable
from dataclasses import dataclass, field
from datetime import datetime
from pathlib import Path

import click
from rich.filesize import decimal

from runreel.cli.terminal import printable
from runreel.collecting.choosing import Chooser, Found, size_of
from runreel.collecting.journal import Journal
from runreel.collecting.report import Report
from runreel.collecting.sources import Source
from runreel.collecting.surveying import Glance
from runreel.schema.figures import counted
from runreel.schema.values import Json, as_dict

_NO_FOLDER = "(folder not recorded)"


@dataclass
class _Session:
    glance: Glance = field(default_factory=Glance)
    logs: list[Path] = field(default_factory=list)


def list_found(sources: list[Source], logs: list[Found]) -> None:
    by_source = defaultdict(list)
    for log in logs:
        by_source[log.source].append(log)
    for source, found in by_source.items():
        size = decimal(sum(map(size_of, found)))
        _echo(f"{source.agent or 'Named':<12} {counted(len(found), 'log'):>11} {size:>9}  {source.path}")
    agents = dict.fromkeys(source.agent for source in sources if source.agent)
    if missing := [agent for agent in agents if all(source.agent != agent for source in by_source)]:
        _echo(f"Nothing to import from {', '.join(missing)}.")


def list_sessions(chooser: Chooser, logs: list[Found], report: Report) -> None:
    sessions = _sessions_in(chooser, logs, report)
    for session in sorted(sessions, key=lambda session: session.glance.time or 0):
        glance = session.glance
        time = f"{datetime.fromtimestamp(glance.time / 1000):%Y-%m-%d %H:%M}" if glance.time else "no date"
        _echo(f"{time:<16}  {glance.agent}  {glance.folder or _NO_FOLDER}  {glance.title}".rstrip())
        for log in session.logs:
            _echo(f"  {log}")
    _echo(f"Would import {counted(len(sessions), 'session')}. Nothing was sent.")
    report.sum_up()


def ask_before_sending(
    chooser: Chooser, url: str, journal: Journal, is_agreed: bool, surveyed: Callable[[], list[Found]]
) -> None:
    """Once for each server and key, and again if more would go than was agreed to."""
    selection = chooser.selection
    folders = [str(source.path) for source in chooser.sources if source.agent]
    scope = {"since": selection.since or 0, "excludes": selection.patterns, "folders": folders}
    if _is_within(scope, journal.fact("agreed", "to")):
        return
    if not is_agreed:
        sessions = _sessions_in(chooser, surveyed(), Report())
        places = Counter((session.glance.agent, session.glance.folder or _NO_FOLDER) for session in sessions)
        _echo(f"\nThis would send {counted(len(sessions), 'session')} to {url}:")
        width = max((len(agent) for agent, _ in places), default=0)
        for (agent, folder), count in sorted(places.items()):
            _echo(f"  {count:>5}  {agent:<{width}}  {folder}")
        _echo("They hold your prompts, code and commands' output. --dry-run lists them; --since and --exclude choose.")
        if not _has_terminal():
            raise click.ClickException("Nothing was sent, as there is no terminal to ask on. Add --yes to agree.")
        if not click.confirm("Send them?", err=True):
            raise click.ClickException("Nothing was sent.")
    journal.set_fact("agreed", "to", scope)


def _has_terminal() -> bool:
    return bool(sys.stdin and sys.stdin.isatty())


def _is_within(scope: Json, agreed: Json) -> bool:
    return bool(as_dict(agreed)) and (
        scope["since"] >= agreed["since"]
        and set(scope["excludes"]) >= set(agreed["excludes"])
        and set(scope["folders"]) <= set(agreed["folders"])
    )


def _sessions_in(chooser: Chooser, logs: list[Found], report: Report) -> list[_Session]:
    sessions: dict[str, _Session] = defaultdict(_Session)
    for log, glances in chooser.chosen(logs, report):
        for name, glance in glances.items():
            session = sessions[name]
            known = session.glance
            session.logs.append(log.path)
            time = max(known.time or 0, glance.time or 0) or None
            # The log with the prompt is the main one.
            main, other = (glance, known) if glance.title and not known.title else (known, glance)
            session.glance = Glance(main.agent or other.agent, main.folder or other.folder, main.title, time)
    return list(sessions.values())


def _echo(line: str) -> None:
    click.echo(printable(line))
