"""Lets an import write straight into a project."""

import io
from dataclasses import dataclass
from typing import IO

from django.contrib.auth.models import User

from events_app.ingest.parsing import check_density
from events_app.ingest.service import ingest
from events_app.storage import blobs
from runreel.errors import InvalidInput
from runreel.formats.logfile import LogFile
from runreel.runs.importing import Import
from runreel.schema.events import RawEvent, require_name
from runreel.schema.values import Record, clean, clean_text
from sessions_app import sessions
from sessions_app.models import Project, Session
from sessions_app.validation import SessionFields, validated


@dataclass
class ProjectDestination:
    project: Project
    user: User
    base_url: str

    def send_events(self, events: list[RawEvent]) -> Record:
        return ingest(self.project, self.user, events).as_json(self.base_url)

    def describe_session(self, session_id: str, fields: Record) -> None:
        sessions.describe(self._session(session_id), validated(SessionFields, clean(fields)))

    def send_blob(self, session_id: str, content_type: str, data: bytes) -> None:
        blobs.upload(self._session(session_id), io.BytesIO(data), content_type)

    def _session(self, session_id: str) -> Session:
        return sessions.open_session(self.project, self.user, require_name(clean_text(session_id), "sessionId"))[0]


def import_upload(project: Project, user: User, file: IO[bytes], base_url: str) -> Record:
    job = Import(ProjectDestination(project, user, base_url), LogFile(check=check_density))
    job.take(job.log.read(file))
    job.close()
    if not job.sessions:
        raise InvalidInput(" ".join(["The file holds no usable event.", *job.warnings]))
    return {
        "format": job.log.reader and job.log.reader.name,
        "accepted": job.accepted,
        "duplicates": job.duplicates,
        "sessions": list(job.sessions.values()),
        "warnings": [clean_text(warning) for warning in job.warnings],
    }
