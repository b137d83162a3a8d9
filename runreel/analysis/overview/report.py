"""The overview as JSON, for the API, the command and the page alike."""

from runreel.analysis.changes.cumulative import ChangedFile, Changes
from runreel.analysis.overview.context import context_of, largest_results
from runreel.analysis.overview.lanes import lane_chart
from runreel.analysis.overview.outline import Outline
from runreel.analysis.overview.ranking import worth_a_look
from runreel.analysis.overview.run import Run, cost_fields
from runreel.analysis.overview.timing import Timing
from runreel.schema.values import Record


def describe_run(run: Run, turns: slice = slice(None)) -> Record:
    timing = Timing(run)
    outline = Outline(run, timing)
    return {
        "turnCount": len(outline),
        "opening": outline.opening(),
        "turns": outline.turns(turns),
        "time": timing.figures() | {"chart": lane_chart(run, timing)},
        **cost_fields(run.model_calls),
        "context": context_of(run),
        "largestResults": largest_results(run),
        "findings": worth_a_look(run),
    }


def describe_changes(changes: Changes) -> Record:
    return {
        "folder": changes.folder or None,
        "files": [_named(changed) | _figures(changed) for changed in changes.files],
        "filesChangedByCommands": [_named(changed) for changed in changes.by_commands],
        "filesRestored": [_named(changed) for changed in changes.restored],
        "hiddenFileSteps": changes.hidden_steps,
    }


def _named(changed: ChangedFile) -> Record:
    steps = [{"seq": cause.seq, "step": cause.number} for cause in changed.file.causes]
    return {"path": changed.file.path, "name": changed.name or changed.file.path, "steps": steps}


def _figures(changed: ChangedFile) -> Record:
    return {
        "status": changed.status,
        "movedFrom": changed.file.origin or None,
        "added": changed.counts[0],
        "removed": changed.counts[1],
        "inPatch": not changed.lack,
        "lacks": changed.lack and changed.lack.value,
    }
