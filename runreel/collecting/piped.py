"""Imports standard input as it arrives."""

import os
import tempfile
import threading
import time
from collections.abc import Callable, Iterable, Iterator
from contextlib import suppress
from pathlib import Path
from typing import IO

from runreel.collecting.report import Report
from runreel.errors import InvalidInput, RunreelError, Unavailable
from runreel.formats.logfile import LogFile, UnknownFormat
from runreel.formats.reader import Item
from runreel.runs.importing import Destination, Import
from runreel.schema import timestamps
from runreel.schema.values import parse

_NAME = "standard input"
_PAUSE_SECONDS = 0.1
_LONGEST_GATHERING_SECONDS = 0.5
_RETRY_SECONDS = 2


class _Spool:
    """Copies the input to a file in a thread of its own, so that a slow server never holds up the agent."""

    def __init__(self, source: IO[bytes]) -> None:
        descriptor, name = tempfile.mkstemp(prefix="runreel-input-")
        self.path, self.size = Path(name), 0
        self.ended = threading.Event()
        self.fault: OSError | None = None
        threading.Thread(target=self._copy, args=(source, descriptor), daemon=True).start()

    def _copy(self, source: IO[bytes], descriptor: int) -> None:
        # Below the buffer, whose lock a thread that still waits would hold while Python exits.
        read = getattr(source, "raw", source).read
        try:
            with os.fdopen(descriptor, "wb") as copy:
                while piece := read(2**16):
                    copy.write(piece)
                    copy.flush()
                    self.size += len(piece)
        except OSError as error:
            self.fault = error
        finally:
            self.ended.set()

    def wait_past(self, size: int) -> None:
        """Until there is more and it pauses, or until the end."""
        while self.size == size and not self.ended.wait(_PAUSE_SECONDS):
            pass
        deadline = time.monotonic() + _LONGEST_GATHERING_SECONDS
        while self.size != size and time.monotonic() < deadline:
            size = self.size
            self.ended.wait(_PAUSE_SECONDS)


def import_piped(source: IO[bytes], destination: Destination, report: Report) -> None:
    spool, job = _Spool(source), Import(destination, LogFile())
    is_kept = False
    try:
        # Ctrl-C stops the agent too, and what it has written is still a run.
        with suppress(KeyboardInterrupt):
            _follow(spool, job, report)
        with spool.path.open("rb") as stream:
            items = job.log.read(stream)
            job.take(_timed(items) if job.log.reader else items)
        job.close()
    except InvalidInput:
        raise
    except RunreelError as fault:
        is_kept = True
        report.note(f"{fault} The input is being kept in {spool.path}, to import later.")
        report.has_failed = True
        spool.ended.wait()
        return
    finally:
        if not is_kept:
            with suppress(OSError):
                spool.path.unlink()
    if spool.fault:
        report.failed(Path(_NAME), spool.fault)
    report.imported(_NAME, job, is_named=True)


def _follow(spool: _Spool, job: Import, report: Report) -> None:
    size = 0
    while True:
        spool.wait_past(size)
        if spool.ended.is_set():
            return
        size = spool.size
        with spool.path.open("rb") as stream, suppress(UnknownFormat):
            if job.log.reader or _begins_with_a_line(stream):
                for items in _in_pieces(_timed(job.log.read(stream, growing=True))):
                    _patiently(lambda: job.take(items), spool, report)  # noqa: B023 (called at once)
        report.imported(_NAME, job, is_named=True, is_growing=True)


def _patiently(send: Callable[[], None], spool: _Spool, report: Report) -> None:
    while True:
        try:
            return send()
        except Unavailable as fault:
            if spool.ended.is_set():
                raise
            report.note_once(f"{str(fault).rstrip('.')}. Trying again while the input lasts.")
            spool.ended.wait(_RETRY_SECONDS)


def _in_pieces(items: Iterable[Item]) -> Iterator[list[Item]]:
    piece: list[Item] = []
    for item in items:
        piece.append(item)
        if len(piece) == 1000:
            yield piece
            piece = []
    yield piece


def _begins_with_a_line(stream: IO[bytes]) -> bool:
    """A document, or a packed file, can be read only once it is all there."""
    for line in stream:
        if (text := line.lstrip(b"\xef\xbb\xbf \t")).startswith((b"{", b"[")):
            with suppress(InvalidInput):
                return text.endswith(b"\n") and isinstance(parse(text), dict)
            return False
    return False


def _timed(items: Iterable[Item]) -> Iterator[Item]:
    """Output that states no times happened as it came."""
    for item in items:
        if isinstance(item, dict) and item.get("timeEstimated"):
            item["timestamp"] = timestamps.now_ms()
        yield item
