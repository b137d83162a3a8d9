"""A small client for a Runreel server."""

import hashlib
import os
import time
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any
from urllib.parse import quote

import httpx

from runreel.errors import RunreelError, Unavailable
from runreel.schema.events import RawEvent
from runreel.schema.values import Json, Record, as_dict, as_number, dump_ascii

_RETRIED_STATUSES = (408, 429, 500, 502, 503, 504)


class Refused(RunreelError):
    """The server answered, and sending the same again will not help."""

    def __init__(self, message: str, status: int, reply: Record) -> None:
        super().__init__(message)
        self.status, self.reply = status, reply

    @property
    def is_about_content(self) -> bool:
        """Any other refusal would meet every request."""
        return self.status == 413 or (self.status in (400, 409, 415, 422) and bool(self.reply))


class Client:
    def __init__(self, url: str | None = None, key: str | None = None, attempts: int = 5, timeout: float = 120) -> None:
        self.url = (url or os.environ.get("RUNREEL_URL") or "http://127.0.0.1:8000").rstrip("/")
        self.url = self.url.removesuffix("/api/events").removesuffix("/api")
        key = (key or os.environ.get("RUNREEL_API_KEY") or "").strip()
        self._attempts = attempts
        headers = {b"Authorization": f"Bearer {key}".encode()} if key else {}
        # Names the server and the key without giving the key away.
        self.fingerprint = hashlib.blake2b(f"{self.url} {key}".encode(), digest_size=16).hexdigest()
        # A proxy named in the environment cannot reach this machine's own server.
        direct = dict.fromkeys(("all://127.0.0.1", "all://localhost", "all://[::1]"))
        self._http = httpx.Client(headers=headers, timeout=httpx.Timeout(timeout, connect=5), mounts=direct)

    def close(self) -> None:
        self._http.close()

    def request(self, method: str, path: str, **options: Any) -> Json:
        """Anything can be sent twice, so a passing fault is retried."""
        for attempt in range(1, self._attempts):
            try:
                return self._request_once(method, path, **options)
            except Unavailable as fault:
                time.sleep(fault.retry_after or 0.1 * 2**attempt)
        return self._request_once(method, path, **options)

    def _request_once(self, method: str, path: str, **options: Any) -> Json:
        with self.stream(method, path, **options) as response:
            response.read()
            try:
                return response.json() if response.content else None
            except ValueError:
                raise Refused(
                    f"{self.url} did not answer as a Runreel server would.", response.status_code, {}
                ) from None

    @contextmanager
    def stream(self, method: str, path: str, **options: Any) -> Iterator[httpx.Response]:
        try:
            with self._http.stream(method, self.url + path, **options) as response:
                if not response.is_success:
                    response.read()
                    raise self._error_for(response)
                yield response
        except (httpx.TransportError, httpx.InvalidURL) as error:
            raise Unavailable(f"The server at {self.url} cannot be reached: {error}") from None

    def _error_for(self, response: httpx.Response) -> RunreelError:
        is_json = response.headers.get("Content-Type", "").startswith("application/json")
        reply = as_dict(response.json()) if is_json else {}
        cause = as_dict(reply.get("error")).get("message") or response.reason_phrase
        message = f"The server at {self.url} answered {response.status_code}: {cause}"
        if response.status_code == 401:
            message += " Check RUNREEL_API_KEY."
        if response.status_code not in _RETRIED_STATUSES:
            return Refused(message, response.status_code, reply)
        fault = Unavailable(message)
        fault.retry_after = min(as_number(response.headers.get("Retry-After")) or 0, 60)
        return fault

    def send_lines(self, lines: bytes, **query: str) -> Record:
        """Post NDJSON. The reply is returned even if every event was rejected."""
        try:
            return self.request(
                "POST", "/api/events", content=lines, params=query, headers={"Content-Type": "application/x-ndjson"}
            )
        except Refused as refusal:
            if "rejected" not in refusal.reply:
                raise
            return refusal.reply

    def send_events(self, events: list[RawEvent]) -> Record:
        """Stored before the reply even on a server with a bus, since an import goes on to mark its run as ended."""
        return self.send_lines(b"\n".join(map(dump_ascii, events)), direct="true")

    def describe_session(self, session_id: str, fields: Record) -> None:
        self.request("POST", "/api/sessions", content=dump_ascii({"sessionId": session_id, **fields}))

    def send_blob(self, session_id: str, content_type: str, data: bytes) -> None:
        self.describe_session(session_id, {})
        self.request("POST", session_path(session_id, "blobs"), content=data, headers={"Content-Type": content_type})


def session_path(session_id: str, route: str) -> str:
    return f"/api/session/{quote(session_id, safe='')}/{route}"
