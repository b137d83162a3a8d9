"""The run log: one JSONL file that any number of threads and processes append to."""

import hashlib
import json
import mmap
import os
import re
import threading
import time
from collections import deque
from io import FileIO
from pathlib import Path
from typing import Self

from runreel.errors import InvalidInput
from runreel.recording import forks, locking
from runreel.recording.jsonable import jsonable
from runreel.redaction import Policy, redactor_for
from runreel.schema import timestamps
from runreel.schema.event_types import EventType
from runreel.schema.events import pieces_of, require_name
from runreel.schema.values import Record, as_count, as_dict, clean_text, parse

_STREAMS_REMEMBERED = 256
_PLAIN_NAME = re.compile(r"\w[\w.-]*")
_LONGEST_NAME_BYTES = 200
# The log alone says whose a record is and where it falls. A caller's own values are kept beside that.
_RESERVED = {
    "run": "sourceRun",
    "sessionId": "sourceSessionId",
    "seq": "sourceSeq",
    "type": "sourceType",
    "ts": "sourceTimestamp",
    "timestamp": "sourceTimestamp",
}
_encode = json.JSONEncoder(ensure_ascii=False, check_circular=False).encode


def default_folder() -> Path:
    return Path(os.environ.get("RUNREEL_LOG_DIR") or "replay_logs")


def log_path(run_id: str, folder: str | os.PathLike[str] | None = None) -> Path:
    """Where a run's log is. An id that cannot serve as a file name gets one that no other id has."""
    name = run_id
    if not _PLAIN_NAME.fullmatch(name) or len(name.encode()) > _LONGEST_NAME_BYTES:
        readable = re.sub(r"\W+", "_", name)[:48]
        name = f"{readable}-{hashlib.blake2b(name.encode(), digest_size=8).hexdigest()}"
    return Path(folder or default_folder()).absolute() / f"{name}.jsonl"


def new_run_id() -> str:
    return f"{time.strftime('%Y%m%d-%H%M%S', time.gmtime())}-{os.urandom(4).hex()}"


class EventLog:
    """Appends records to a run's file. Opening a run that has one carries on from its last `seq`."""

    def __init__(
        self, run_id: str | None = None, folder: str | os.PathLike[str] | None = None, *, policy: Policy | None = None
    ) -> None:
        self.run_id = new_run_id() if run_id is None else require_name(clean_text(str(run_id)), "run_id")
        self.path = log_path(self.run_id, folder)
        self._redactor = redactor_for(policy or Policy())
        self._stream_states: dict[str, str] = {}
        self._seq = self._time = 0
        self._file: FileIO | None = None
        self.after_fork()
        self._open()
        forks.reset_in_children(self)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def emit(self, type: str, /, **fields: object) -> Record:
        """Mask, write and return one record. Once this returns, killing the process cannot lose it."""
        record = {"run": self.run_id, "seq": None, "ts": None, **self._masked(type, fields)}
        with self._lock:
            self._waiting.append(record)
            # A signal handler can emit in the middle of a write. Its record then follows that one.
            if not self._is_writing:
                self._write_waiting()
        return record

    def close(self) -> None:
        """Release the file. A later `emit` opens it again."""
        with self._lock:
            if self._file and not self._is_writing:
                self._file.close()
                self._file = None

    def after_fork(self) -> None:
        self._lock = threading.RLock()
        self._waiting: deque[Record] = deque()
        self._is_writing = False
        # A lock on an inherited file would be shared with the parent.
        self.close()

    def _masked(self, type: str, fields: Record) -> Record:
        if not _RESERVED.keys().isdisjoint(fields):
            fields = {_RESERVED.get(name, name): value for name, value in fields.items()}
        record = jsonable({"type": require_name(type, "type"), **fields})
        if not (pieces := pieces_of(record)):
            return self._redactor.value(record)
        chunks = {(stream, field): holder.pop(field) for stream, holder, field in pieces}
        record = self._redactor.value(record)
        holder = record["delta"] if type == EventType.CHAT_DELTA else record
        with self._lock:
            for (stream, field), chunk in chunks.items():
                state = self._stream_states.pop(stream, "")
                holder[field], self._stream_states[stream] = self._redactor.chunk(chunk, state)
                if len(self._stream_states) > _STREAMS_REMEMBERED:
                    del self._stream_states[next(iter(self._stream_states))]
        return record

    def _open(self) -> FileIO:
        self.path.parent.mkdir(parents=True, exist_ok=True)
        self._file = FileIO(self.path, "a+")
        self._size = 0
        return self._file

    def _write_waiting(self) -> None:
        try:
            self._is_writing = True
            while self._waiting:
                self._append(self._waiting.popleft())
        finally:
            self._is_writing = False
            # A signal handler may have emitted and then raised, as `sys.exit` does.
            if self._waiting:
                self._write_waiting()

    def _append(self, record: Record) -> None:
        file = self._file or self._open()
        if os.fstat(file.fileno()).st_nlink == 0:
            file.close()
            file = self._open()
        try:
            locking.lock(file.fileno())
            size = file.seek(0, os.SEEK_END)
            opening = self._catch_up(file) if size and size != self._size else b""
            now = max(timestamps.now_ms(), self._time)
            record.update(seq=self._seq + 1, ts=timestamps.to_iso(now))
            line = opening + _line_of(record)
            written = file.write(line)
            while written < len(line):
                written += file.write(line[written:])
            self._seq, self._time, self._size = record["seq"], now, size + written
        finally:
            locking.unlock(file.fileno())

    def _catch_up(self, file: FileIO) -> bytes:
        """Take the last seq and time from what others wrote. Returns the line end that a killed writer left out."""
        with mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_READ) as data:
            end = len(data)
            while end > 0:
                start = data.rfind(b"\n", 0, end) + 1
                if position := _position_in(data[start:end]):
                    self._seq, self._time = position
                    break
                end = start - 1
            return b"" if data[-1:] == b"\n" else b"\n"


def _line_of(record: Record) -> bytes:
    text = _encode(record)
    if not text.isascii():
        # Some readers take these for the end of a line.
        text = text.replace("\u2028", "\\u2028").replace("\u2029", "\\u2029").replace("\x85", "\\u0085")
    return f"{text}\n".encode()


def _position_in(line: bytes) -> tuple[int, int] | None:
    try:
        record = as_dict(parse(line))
    except InvalidInput:
        return None
    if (seq := as_count(record.get("seq"))) is None:
        return None
    try:
        return seq, timestamps.to_ms(record.get("ts"))
    except InvalidInput:
        return seq, 0
