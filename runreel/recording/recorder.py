"""The recorder: a log on disk, an upload in the background, and nothing that can stop the agent."""

import hashlib
import os
import tempfile
from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import TYPE_CHECKING, Self, TypeVar

from runreel.recording.base_recorder import BaseRecorder
from runreel.recording.faults import never_raises, warn_once
from runreel.recording.jsonable import jsonable
from runreel.recording.log import EventLog, default_folder, new_run_id
from runreel.recording.passwords import Passwords
from runreel.recording.uploader import Uploader
from runreel.redaction import Policy
from runreel.schema.event_types import EventType
from runreel.schema.events import MAX_NAME_LENGTH
from runreel.schema.runlog import SESSION_INFO
from runreel.schema.values import Record, clean_text

if TYPE_CHECKING:
    from runreel.recording.browser import Watcher
    from runreel.recording.providers import Traffic

ModelClient = TypeVar("ModelClient")
Page = TypeVar("Page")
# What `runreel rerun` tells its command: the ids of the recording and of the new run.
RERUN_OF, RERUN_AS = "RUNREEL_RERUN_OF", "RUNREEL_RERUN_AS"


class EventRecorder(BaseRecorder):
    """Records one run. With no server or key, given or in the environment, it only writes the log."""

    def __init__(
        self,
        session_id: str | None = None,
        api_url: str | None = None,
        api_key: str | None = None,
        *,
        title: str | None = None,
        tags: Iterable[str] | None = None,
        metadata: Mapping[str, object] | None = None,
        continues: tuple[str, int] | None = None,
        user_id: object = None,
        version: object = None,
        environment: object = None,
        folder: str | os.PathLike[str] | None = None,
        policy: Policy | None = None,
        exit_timeout: float = 3.0,
    ) -> None:
        super().__init__()
        self.session_id = _usable_id(session_id)
        self._log = _open_log(self.session_id, Path(folder or default_folder()), policy)
        self._has_ended = False
        self._traffic: Traffic | None = None
        self._watcher: Watcher | None = None
        self._passwords = Passwords()
        self._uploader: Uploader | None = None
        url, key = api_url or os.environ.get("RUNREEL_URL"), api_key or os.environ.get("RUNREEL_API_KEY")
        if self._log and (url or key):
            self._uploader = Uploader(self._log.path, url, key, exit_timeout)
        # A run that is opened again goes on with its next event, and not if it is only scored.
        self._is_dormant = self._log is not None and self._log.path.stat().st_size > 0
        self._has_scored, self._has_run = False, session_id is None
        whose = {"user_id": user_id, "version": version, "environment": environment}
        self.describe(title=title, tags=tags, metadata=metadata, continues=continues, **whose)

    @property
    def path(self) -> Path | None:
        """The log, or None if no folder could be written to."""
        return self._log.path if self._log else None

    @property
    def url(self) -> str | None:
        """The session's page, once the server has taken an event."""
        return self._uploader.session_url if self._uploader else None

    @property
    def is_in_a_call(self) -> bool:
        # A wrapped client records the calls that its model asks for.
        return self._traffic is not None or super().is_in_a_call

    def __enter__(self) -> Self:
        return self

    def __exit__(self, _type: object, error: BaseException | None, _traceback: object) -> None:
        is_judge = self._has_scored and not self._has_run
        if error is not None and not (is_judge or (isinstance(error, SystemExit) and not error.code)):
            self.fail(error)
        elif not (is_judge or self._has_ended):
            self.finish()
        self.close()

    def wrap(self, client: ModelClient) -> ModelClient:
        """Record the model calls of an OpenAI, Anthropic or google-genai client. Returns the same client."""
        from runreel.recording.providers import Traffic, instrument

        self._traffic = self._traffic or Traffic(self)
        instrument(client, self._traffic)
        return client

    def watch(self, page: Page, *, screenshots: bool = True) -> Page:
        """Record each action on a Playwright page and its popups, or on all pages of a context. Returns the same."""
        from runreel.recording.browser import Watcher

        self._watcher = self._watcher or Watcher(self, self._passwords)
        self._watcher.watch(page, screenshots)
        return page

    def flush(self, timeout: float = 30.0) -> bool:
        """Upload now, and say whether the server has everything."""
        if self._watcher:
            self._watcher.catch_up()
        return self._uploader.flush(timeout) if self._uploader else False

    @never_raises
    def close(self) -> None:
        """Wait up to `exit_timeout` for the upload. This also happens when the process exits."""
        if self._watcher:
            self._watcher.catch_up()
        if self._uploader:
            self._uploader.close(self._uploader.exit_timeout)
        if self._log:
            self._log.close()

    @never_raises
    def _write(self, event_type: str, /, **fields: object) -> Record | None:
        if self._log is None:
            return None
        if self._watcher:
            self._watcher.catch_up()
        if self._passwords:
            fields = self._passwords.masked(jsonable(fields))
        if event_type == EventType.SCORE:
            self._has_scored = True
        elif event_type != SESSION_INFO:
            self._has_run = True
            if self._is_dormant:
                self._is_dormant = False
                self._write(EventType.STATUS_UPDATE, agentStatus="running")
        record = self._log.emit(event_type, **fields)
        self.narration.note(record)
        if (
            event_type in ("run_started", "run_finished", "run_error", EventType.STATUS_UPDATE)
            and "agentId" not in record
        ):
            self._has_ended = event_type != "run_started" and record.get("agentStatus") != "running"
        if self._uploader:
            self._uploader.wake()
        return record


def _usable_id(session_id: object) -> str:
    name = "" if session_id is None else clean_text(str(session_id))
    if name and name == os.environ.get(RERUN_OF):
        # The program records itself under the id that is being rerun, and would add to that recording.
        name = f"{os.environ.get(RERUN_AS)}-own"
    if len(name) > MAX_NAME_LENGTH:
        warn_once("long id", f"A session id was shortened to the limit of {MAX_NAME_LENGTH} characters.")
        return f"{name[: MAX_NAME_LENGTH - 17]}-{hashlib.blake2b(name.encode(), digest_size=8).hexdigest()}"
    return name if name.strip() else new_run_id()


def _open_log(run_id: str, folder: Path, policy: Policy | None) -> EventLog | None:
    try:
        return EventLog(run_id, folder, policy=policy)
    except OSError as error:
        cause = f"The log cannot be written in {folder} ({error.strerror})"
    try:
        log = EventLog(run_id, tempfile.mkdtemp(prefix="runreel-"), policy=policy)
    except OSError:
        warn_once(folder, f"{cause}, so nothing is recorded. Set RUNREEL_LOG_DIR.")
        return None
    warn_once(folder, f"{cause}, so it is in {log.path.parent}. Set RUNREEL_LOG_DIR.")
    return log
