"""This machine's installation, for an import that may be left running for days."""

from collections.abc import Iterator
from contextlib import contextmanager

from django.db import InterfaceError, OperationalError, connection

from events_app.ingest.destination import ProjectDestination
from runreel.errors import NotAllowed, Unavailable
from runreel.schema.events import RawEvent
from runreel.schema.hashes import short_hash
from runreel.schema.values import Record
from sessions_app.models import Project


class LocalDestination(ProjectDestination):
    @property
    def fingerprint(self) -> str:
        """Differs for a database that was made again."""
        return f"local-{short_hash(self.project.pk, self.user.pk, self.user.date_joined.isoformat()):x}"

    def send_events(self, events: list[RawEvent]) -> Record:
        with self._reached():
            return super().send_events(events)

    def describe_session(self, session_id: str, fields: Record) -> None:
        with self._reached():
            super().describe_session(session_id, fields)

    def send_blob(self, session_id: str, content_type: str, data: bytes) -> None:
        with self._reached():
            super().send_blob(session_id, content_type, data)

    @contextmanager
    def _reached(self) -> Iterator[None]:
        try:
            # What it masks may have been changed meanwhile.
            self.project = Project.objects.get(pk=self.project.pk)
            yield
        except Project.DoesNotExist:
            raise NotAllowed(f"The project {self.project} has been deleted.") from None
        except (OperationalError, InterfaceError) as error:
            connection.close()
            raise Unavailable(f"The database cannot be reached: {error}") from None
