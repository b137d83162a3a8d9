"""What the client commands use in place of a server when RUNREEL_URL is not set."""

from collections.abc import Iterator
from typing import TYPE_CHECKING

from replay_project.commands import installation
from runreel.errors import InvalidInput
from runreel.schema.values import Record

if TYPE_CHECKING:
    from runreel.runs.importing import Destination


class LocalInstallation:
    def __init__(self) -> None:
        installation.prepare()
        installation.settle_heap()

    @property
    def place(self) -> str:
        from django.conf import settings

        return f"this machine's installation, at {settings.DATA_DIR}"

    def get(self, path: str, query: Record) -> Record:
        from replay_project.commands import local_api

        return local_api.get(path, query)

    def destination(self, project: str, user: str | None) -> "Destination":
        from replay_project.commands.local_destination import LocalDestination
        from sessions_app import projects
        from sessions_app.access import Caller, require_writer

        owner = installation.user_named(user)
        joined = projects.join_or_create(project, owner)
        require_writer(Caller(owner), joined.pk)
        return LocalDestination(joined, owner, installation.address())

    def prune(self, dry_run: bool) -> list[str]:
        from sessions_app import retention

        sessions = list(retention.expired_sessions().select_related("project")) if dry_run else retention.prune()
        return [
            f"{session.project}: {session.external_id} (last event received {session.updated_at:%Y-%m-%d})"
            for session in sessions
        ]

    def export(self, name: str, format: str, compact: bool = False) -> Iterator[bytes]:
        from events_app.export.formats import EXPORTERS
        from events_app.reading.replay import Replay
        from sessions_app.access import named
        from sessions_app.models import Session

        session = named(Session.objects.all(), name)
        if session is None:
            raise InvalidInput(f"This installation has no session {name}. For a server's, set RUNREEL_URL.")
        return EXPORTERS[format].pieces(Replay(session), compact)

    def report(self, days: int, zone: str) -> Record:
        from events_app.insight import review, trends
        from sessions_app.models import Project
        from sessions_app.periods import zone_named

        while review.catch_up(everything=True):
            pass
        return trends.report(Project.objects.all(), days, zone_named(zone))
