"""The overview in parts, so that a long run's first screen waits for neither its diffs nor its last turns."""

import posixpath
from collections.abc import Iterator
from itertools import islice

from django.utils.translation import get_language, gettext
from django.utils.translation import gettext_lazy as _

from events_app.insight.overview import changes_in, run_of
from events_app.reading.clip_totals import Recent
from events_app.reading.replay import Replay
from events_app.rendering import notes
from events_app.rendering import overview_charts as charts
from events_app.rendering.code import patch_listing
from events_app.rendering.fragments import render_fragment
from runreel.analysis.changes.cumulative import ChangedFile, Lack
from runreel.analysis.overview.outline import Outline
from runreel.analysis.overview.report import describe_run
from runreel.analysis.overview.run import Run
from runreel.analysis.overview.timing import Timing
from runreel.schema.hashes import short_hash
from runreel.schema.values import Record

PART = r"^(main|changes|(turns|files|diff)-[0-9]{1,18})$"
_FIRST_TURNS, _MORE_TURNS = 40, 200
_FIRST_FILES, _MORE_FILES = 12, 300
_MOST_DIFF_LINES, _LONGEST_DIFF_LINE = 2000, 2000
_MOST_STEPS = 60
_LACKS = {
    Lack.BEFORE: _("The log does not hold the text that was replaced."),
    Lack.AFTER: _("The log does not hold all that was written."),
    Lack.PLACE: _("The log does not show where in the file a change was made."),
    Lack.UNSEEN: _("Something that the log does not show, such as a formatter, changed it between steps."),
    Lack.MASKED: _("Text around a change is masked."),
    Lack.OUTSIDE: _("It is outside the working tree."),
}
_STATUSES = {"added": _("new"), "deleted": _("deleted"), "moved": _("moved")}
# Every visit to a finished run asks for the same one.
_MAINS = Recent[str](4 * 2**20, len)


def render_part(replay: Replay, part: str) -> str:
    name, _, number = part.partition("-")
    if name == "main":
        return _MAINS.get((replay.state, get_language()), lambda: _main_for_player(replay))
    if name == "turns":
        run = run_of(replay)
        return _turns(Outline(run, Timing(run)), int(number))
    if name == "diff":
        return _diff(next((each for each in changes_in(replay).files if _key(each) == int(number)), None))
    return _changes(replay) if name == "changes" else _files(changes_in(replay).files, int(number))


def every_part(replay: Replay) -> Iterator[tuple[str, str]]:
    """For the offline file."""
    run, files = run_of(replay), changes_in(replay).files
    outline = Outline(run, Timing(run))
    yield "main", _main(run)
    yield "changes", _changes(replay)
    yield from ((f"turns-{at}", _turns(outline, at)) for at in range(_FIRST_TURNS, len(outline), _MORE_TURNS))
    yield from ((f"files-{at}", _files(files, at)) for at in range(_FIRST_FILES, len(files), _MORE_FILES))
    yield from ((f"diff-{_key(changed)}", _diff(changed)) for changed in files)


def _main_for_player(replay: Replay) -> str:
    run = run_of(replay)
    # The player asks for these next, and they would read every step again while the changes are worked out.
    notes.marks_of_findings(replay, run)
    return _main(run)


def _main(run: Run) -> str:
    report = describe_run(run, slice(_FIRST_TURNS))
    shown = {
        "is_empty": not (report["turnCount"] or report["opening"] or report["findings"]),
        "left": report["turnCount"] - len(report["turns"]),
        "end": _FIRST_TURNS,
        **charts.time_charts(report["time"]),
        "context_chart": charts.context_chart(report["context"]),
    }
    return render_fragment("overview/main", report | shown)


def _turns(outline: Outline, start: int) -> str:
    end = start + _MORE_TURNS
    shown = {"turns": outline.turns(slice(start, end)), "end": end, "left": max(0, len(outline) - end)}
    return render_fragment("overview/turns", shown)


def _changes(replay: Replay) -> str:
    changes = changes_in(replay)
    files = changes.files
    shown = {
        "changes": changes,
        "added": sum(changed.counts[0] for changed in files),
        "removed": sum(changed.counts[1] for changed in files),
        "patch_url": replay.route and replay.url("export", format="patch"),
        "others": [
            (label, [(each.name or each.file.path, each.file.causes[-1].seq) for each in listed[:_FIRST_FILES]], more)
            for label, listed in (
                (gettext("Changed by commands:"), changes.by_commands),
                (gettext("Ended as they began:"), changes.restored),
            )
            if listed
            for more in [max(0, len(listed) - _FIRST_FILES)]
        ],
    }
    return render_fragment("overview/changes", shown | _listed(files, 0, _FIRST_FILES))


def _files(files: list[ChangedFile], start: int) -> str:
    return render_fragment("overview/files", _listed(files, start, start + _MORE_FILES))


def _listed(files: list[ChangedFile], start: int, end: int) -> Record:
    rows = []
    for changed in files[start:end]:
        folder, name = posixpath.split(changed.name or changed.file.path)
        rows.append(
            {
                "key": _key(changed),
                "folder": folder,
                "name": name,
                "status": _STATUSES.get(changed.status),
                "of": changed,
            }
        )
    return {"files": rows, "end": end, "left": max(0, len(files) - end)}


def _key(changed: ChangedFile) -> int:
    """It stays the same as a live run changes more files."""
    return abs(short_hash("file", changed.file.path)) % 10**15


def _diff(changed: ChangedFile | None) -> str:
    if changed is None:
        return ""
    # The listing would take any other line break for the end of a line.
    lines = (" ".join(line[:_LONGEST_DIFF_LINE].splitlines()) for line in changed.diff_lines())
    text, causes = "\n".join(islice(lines, _MOST_DIFF_LINES + 1)), changed.file.causes
    shown = {
        "listing": patch_listing(text, changed.file.path, _MOST_DIFF_LINES),
        "causes": causes[:_MOST_STEPS],
        "more_steps": max(0, len(causes) - _MOST_STEPS),
        "lack": changed.lack and _LACKS[changed.lack],
        "moved_from": changed.file.origin and (changed.old_name or changed.file.origin),
    }
    return render_fragment("overview/diff", shown)
