"""What the client commands use in place of a server when RUNREEL_URL is not set."""

from typing import TYPE_CHECKING

from replay_project import installation

if TYPE_CHECKING:
    from runreel.importing import Destination


class LocalInstallation:
    def __init__(self) -> None:
        installation.prepare()

    def destination(self, project: str, user: str | None) -> "Destination":
        from events_app.ingest.destination import ProjectDestination
        from sessions_app import projects

        owner = installation.user_named(user)
        return ProjectDestination(projects.join_or_create(project, owner), owner, installation.address())
