"""Sends a log's lines to a server as they were written, and notes beside the log how far it got."""

import hashlib
import os
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from typing import IO

from runreel.errors import InvalidInput
from runreel.recording.client import Client, Refused
from runreel.schema.runlog import SESSION_INFO, session_fields
from runreel.schema.values import Record, as_dict, parse

_BATCH_LINES = 1000
_BATCH_BYTES = 2 * 2**20
_SESSION_INFO_MARK = f'"type": "{SESSION_INFO}"'.encode()


def bookmark_path(log: Path) -> Path:
    return log.with_name(f".{log.name}.sent")


class LogSender:
    """The bookmark only saves work: the server drops whatever reaches it twice."""

    def __init__(self, path: Path, client: Client, on_rejection: Callable[[str], None], resend: bool = False) -> None:
        self.accepted = self.duplicates = self.offset = 0
        self.session_url: str | None = None
        self._path, self._client, self._on_rejection, self._resend = path, client, on_rejection, resend
        self._identity = ""

    def send_batch(self) -> bool:
        """Send the next whole lines, and say whether there were any."""
        with self._path.open("rb") as log:
            self._find_place(log)
            lines = _next_lines(log)
        if not lines:
            return False
        for line in lines:
            if _SESSION_INFO_MARK in line:
                self._describe_session(line)
        self._send(lines)
        self.offset += sum(map(len, lines))
        with suppress(OSError):
            self._save_bookmark()
        return True

    def _find_place(self, log: IO[bytes]) -> None:
        # A bookmark holds for one server, one key and one file, which its first line tells from a later namesake.
        identity = hashlib.blake2b(self._client.fingerprint.encode() + log.readline(1024), digest_size=16).hexdigest()
        if identity != self._identity:
            self._identity, self.offset = identity, 0
        with suppress(OSError, ValueError):
            owner, offset = bookmark_path(self._path).read_text().split()
            if owner == identity and not self._resend:
                self.offset = max(self.offset, int(offset))
        if self.offset > log.seek(0, os.SEEK_END):
            self.offset = 0
        log.seek(self.offset)

    def _save_bookmark(self) -> None:
        bookmark = bookmark_path(self._path)
        draft = bookmark.with_suffix(f".{os.getpid()}-{id(self)}")
        draft.write_text(f"{self._identity} {self.offset}\n")
        draft.replace(bookmark)

    def _describe_session(self, line: bytes) -> None:
        try:
            record = as_dict(parse(line))
        except InvalidInput:
            return
        if record.get("type") != SESSION_INFO:
            return
        try:
            self._client.describe_session(record.get("run", ""), session_fields(record))
        except Refused as refusal:
            # A bad tag must not hold up the run's events. A bad key stops those too.
            if refusal.status not in (400, 404, 409, 413):
                raise
            self._on_rejection(str(refusal))

    def _send(self, lines: list[bytes]) -> None:
        try:
            self._count(self._client.send_lines(b"".join(lines)))
        except Refused as refusal:
            if refusal.status != 413 and not (refusal.status == 400 and "error" in refusal.reply):
                raise
            if len(lines) == 1:
                self._on_rejection(str(refusal))
                return
            # A limit on the request, or one bad line: halving gets the rest through.
            self._send(lines[: len(lines) // 2])
            self._send(lines[len(lines) // 2 :])

    def _count(self, reply: Record) -> None:
        if "accepted" not in as_dict(reply):
            raise Refused(f"{self._client.url} did not answer as a Runreel server would.", 200, {})
        self.accepted += reply["accepted"]
        self.duplicates += reply["duplicates"] or 0
        for session in reply["sessions"]:
            self.session_url = session["url"]
        for rejection in reply["rejected"]:
            self._on_rejection(rejection["error"]["message"])


def _next_lines(log: IO[bytes]) -> list[bytes]:
    lines: list[bytes] = []
    size = 0
    while len(lines) < _BATCH_LINES and size < _BATCH_BYTES and (line := log.readline()).endswith(b"\n"):
        lines.append(line)
        size += len(line)
    return lines
