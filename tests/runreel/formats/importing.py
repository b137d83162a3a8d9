from types import SimpleNamespace

from events_app.ingest.destination import ProjectDestination
from runreel.collecting.choosing import Chooser
from runreel.collecting.importer import Importer
from runreel.collecting.report import Report
from runreel.collecting.selection import Selection
from runreel.collecting.sources import Source


def import_paths(person, *paths, since=None, excludes=()):
    """As `runreel import` does. Gives the lines that it would print, the sessions' names, and whether it failed."""
    said = []
    report = Report(lambda line, is_problem: said.append(line))
    chooser = Chooser([Source(path.resolve()) for path in paths], Selection(since, excludes), report)
    logs = chooser.find()
    if since or excludes:
        chooser.survey(logs)
    Importer(ProjectDestination(person.project, person.user, ""), chooser, report).import_all(logs)
    return SimpleNamespace(said=said, announced=set(report.links), has_failed=report.has_failed)
