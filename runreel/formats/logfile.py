"""Reads a log file of any known format, whole or as it grows."""

import io
import itertools
import re
from collections import Counter
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import IO

from runreel.errors import InvalidInput, LimitExceeded
from runreel.formats.packing import COMPRESSED_SUFFIXES, as_utf8, decompressed
from runreel.formats.reader import Item, Origin, Reader
from runreel.formats.registry import PACKINGS, READERS
from runreel.formats.side_files import is_side_file
from runreel.formats.zipped import Archive
from runreel.schema import timestamps
from runreel.schema.values import Json, Record, depth_of, parse, weight_of

MAX_DOCUMENT_BYTES = 256 * 2**20
# Begins the one warning that reports no loss.
BOOKKEEPING = "Left out, as repeats or bookkeeping"
_MAX_UNPACKED_BYTES = 16 * MAX_DOCUMENT_BYTES
_SAMPLE_RECORDS = 200
_SAMPLE_BYTES = 4 * 2**20
_LINES_NAMED = 10
_BLANK = b" \t\r\n\xef\xbb\xbf"
# What `opencode export` says before its document.
_PREAMBLE = re.compile(rb"(?:\xef\xbb\xbf)?\s*Exporting session: \w*\s*")
_BARE_CR = re.compile(rb"[}\]]\r+[{\[]")
# Readers recurse. Ingestion has a lower limit of its own, which it names.
_DEEPEST = 250
_MARK_BYTES = 256
_LOG_SUFFIXES = (".jsonl", ".ndjson", ".json", ".traj", ".cast", ".log")


class UnknownFormat(InvalidInput):
    code = "unknown_format"

    def __init__(self, cause: str) -> None:
        names = ", ".join(dict.fromkeys(reader.name for reader in READERS))
        super().__init__(f"{cause} Runreel reads UTF-8 logs in these formats: {names}.")
        self.cause = cause


class _BrokenDocument(Exception):
    def __init__(self, cause: InvalidInput, first_line: bytes) -> None:
        super().__init__(cause)
        # Over many lines, so that one of them alone must not be taken for a record.
        self.is_spread = first_line.rstrip().endswith((b"{", b"["))


class LogFile:
    """One log. Each call of `read` yields what the file has gained since the last."""

    def __init__(self, path: Path | None = None, check: Callable[[bytes], None] = lambda text: None) -> None:
        """`check` sees each line or document before it is parsed, and can refuse the file."""
        self.path, self._check = path, check
        self.reader: Reader | None = None
        # The record that the latest item came from.
        self.record: Json = None
        self._archive: Archive | None = None
        self._versions: Record = {}
        self._offset = 0
        self._line_number = 0
        self.is_document = False
        self._bad_lines: list[int] = []
        self._syntax_error = ""
        # The bytes around what has been read, which tell a file that grew from one that was written anew.
        self._marks = b""
        self._is_mid_line = self._has_torn_end = False

    @property
    def damage(self) -> list[str]:
        notes = [
            f"Line {number} is not readable UTF-8 JSON and was left out." for number in self._bad_lines[:_LINES_NAMED]
        ]
        if len(self._bad_lines) > _LINES_NAMED:
            notes.append(f"So were {len(self._bad_lines) - _LINES_NAMED} more lines.")
        return notes

    @property
    def warnings(self) -> list[str]:
        notes = self.damage
        if self.reader is None:
            return notes
        if lost := self.reader.left_out:
            notes.append(f"Left out of the log: {_tally(lost)}.")
        if kinds := dict.fromkeys(itertools.chain(*self.reader.unknown_records.values())):
            notes.append(f"Kept as they came, being of an unknown type: {', '.join(kinds)}.")
        if self.reader.passed_over:
            notes.append(f"{BOOKKEEPING}: {_tally(self.reader.passed_over)}.")
        return notes

    @property
    def gives_changes(self) -> bool:
        """Whether it is a database, of which each `read` gives only the sessions that changed, whole."""
        return bool(self._versions)

    @property
    def holds_back(self) -> bool:
        """After a `growing` read: whether a read that is not could give more."""
        kind = type(self.reader) if self.reader else Reader
        only_finishes = kind.finish is not Reader.finish and kind.pause is Reader.pause
        return not self.is_document and (self._has_torn_end or only_finishes)

    def open(self) -> IO[bytes]:
        assert self.path is not None
        return self.path.open("rb", buffering=2**18)

    def read(self, stream: IO[bytes], growing: bool = False) -> Iterator[Item]:
        """With `growing`, a last line that is not whole yet waits for the next call."""
        if self.is_document or self._marks_in(stream) != self._marks:
            self._start_again()
        if self.reader:
            stream.seek(self._offset)
            records = self._lines(stream, growing)
        else:
            records = self._all_records(stream, growing)
            sample = self._sample(records)
            self.reader = self._choose_reader(sample, growing and not self.is_document)
            records = itertools.chain(sample, records)
        for self.record in records:
            yield from self.reader.read(self.record)
        self._marks = b"" if self.is_document else self._marks_in(stream)
        yield from self.reader.finish() if self.is_document or not growing else self.reader.pause()

    def _start_again(self) -> None:
        self.reader, self._offset, self._line_number, self._bad_lines = None, 0, 0, []
        self._marks, self._syntax_error, self._is_mid_line = b"", "", False

    def _marks_in(self, stream: IO[bytes]) -> bytes:
        size = min(self._offset, _MARK_BYTES)
        start = _rewound(stream).read(size)
        stream.seek(self._offset - size)
        marks = start + stream.read(size)
        stream.seek(self._offset)
        return marks

    def _sample(self, records: Iterator[Json]) -> list[Json]:
        sample, size = [], 0
        for record in records:
            sample.append(record)
            size = self._offset or size + weight_of(record)
            if len(sample) == _SAMPLE_RECORDS or size > _SAMPLE_BYTES:
                break
        return sample

    def _all_records(self, stream: IO[bytes], growing: bool) -> Iterator[Json]:
        self.is_document = True
        for packing in PACKINGS:
            if packing.holds(_rewound(stream)):
                return packing.changed_records(_rewound(stream), self.path, self._versions)
        if preamble := _PREAMBLE.match(_rewound(stream).read(200)):
            stream.seek(preamble.end())
            return self._json_records(io.BytesIO(stream.read(MAX_DOCUMENT_BYTES + 1)), growing=False)
        if _rewound(stream).read(4) == b"PK\x03\x04":
            self._archive = Archive(stream)
            return self._json_records(self._archive.lines(), growing=False)
        if unpacked := decompressed(stream, _MAX_UNPACKED_BYTES if self.path else MAX_DOCUMENT_BYTES):
            return self._json_records(unpacked, growing=False)
        self.is_document = False
        return self._json_records(stream, growing)

    def _json_records(self, stream: IO[bytes], growing: bool) -> Iterator[Json]:
        if recoded := as_utf8(stream, MAX_DOCUMENT_BYTES):
            stream, growing, self.is_document = recoded, False, True
        try:
            document = _as_document(_rewound(stream), self._check)
        except _BrokenDocument as error:
            if growing and error.is_spread:
                raise UnknownFormat(str(error)) from None
            # It may yet be JSON lines whose first is torn.
            document, self._syntax_error = None, str(error)
        self.is_document |= document is not None
        stream.seek(0)
        if document is None:
            return self._lines(stream, growing)
        return iter(document if isinstance(document, list) else [document])

    def _lines(self, stream: IO[bytes], growing: bool) -> Iterator[Json]:
        self._has_torn_end = False
        for line in stream:
            if growing and not line.endswith(b"\n") and not _is_whole(line):
                self._has_torn_end = True
                return
            self._offset += len(line)
            self._line_number += not self._is_mid_line
            self._is_mid_line = not line.endswith(b"\n")
            if line.lstrip(_BLANK)[:1] in (b"", b"#"):
                continue
            self._check(line)
            try:
                yield _parse(line)
            except InvalidInput:
                self._bad_lines.append(self._line_number)
                if self._line_number == 1 and _BARE_CR.search(line):
                    self._syntax_error = "The lines end in a carriage return alone. Convert them to LF or CRLF."

    def _choose_reader(self, sample: list[Json], growing: bool) -> Reader:
        reader = next((reader for reader in READERS if sample and reader.recognises(sample)), None)
        if reader is None or (growing and not reader.can_begin(sample)):
            cause = "The file is in no known format." if sample else "The file holds no records."
            if self._bad_lines:
                cause = self._syntax_error or f"Line {self._bad_lines[0]} is not readable UTF-8 JSON."
            self._start_again()
            raise UnknownFormat(cause)
        modified = self.path.stat().st_mtime_ns // 10**6 if self.path else timestamps.now_ms()
        origin = Origin(self.path, modified, sample)
        if self._archive:
            origin.member = self._archive.member
        return reader(origin)


def logs_in(path: Path) -> list[Path]:
    """A file itself, or the files under a folder that may be logs."""
    if not path.is_dir():
        return [path]
    return sorted(each for each in path.rglob("*") if may_be_log(each) and each.is_file())


def may_be_log(path: Path) -> bool:
    """By its name alone."""
    name = path.stem if path.suffix in COMPRESSED_SUFFIXES else path.name
    endings = (*_LOG_SUFFIXES, *(ending for packing in PACKINGS for ending in packing.endings))
    return name.endswith(endings) and not is_side_file(path)


def _tally(counts: Counter[str]) -> str:
    return ", ".join(f"{count} × {what}" for what, count in counts.most_common())


def _is_whole(line: bytes) -> bool:
    """A log that is one line, such as a compact document, may never get a line's end."""
    try:
        return line.rstrip().endswith(b"}") and isinstance(parse(line), dict)
    except InvalidInput:
        return False


def _rewound(stream: IO[bytes]) -> IO[bytes]:
    stream.seek(0)
    return stream


def _parse(data: bytes) -> Json:
    value = parse(data)
    if data.count(b"[") + data.count(b"{") > _DEEPEST and depth_of(value) > _DEEPEST:
        raise LimitExceeded(f"The JSON is nested deeper than {_DEEPEST} levels.")
    return value


def _as_document(stream: IO[bytes], check: Callable[[bytes], None]) -> Json:
    """The file as one JSON value, or None if it is to be read line by line."""
    lines = (line for line in stream if line.lstrip(_BLANK))
    first, second = next(lines, b""), next(lines, None)
    check(first)
    try:
        value = _parse(first)
    except InvalidInput:
        # A document's first line opens a bracket; a log's may be torn anywhere.
        if first.strip(b"\xef\xbb\xbf\xff\xfe\0 \t")[:1] not in (b"{", b"["):
            return None
    else:
        return value if second is None and isinstance(value, list) else None
    if stream.seek(0, 2) > MAX_DOCUMENT_BYTES:
        raise LimitExceeded(f"A log that is one JSON document may be {MAX_DOCUMENT_BYTES // 2**20} MiB at most.")
    stream.seek(0)
    check(document := stream.read())
    try:
        return _parse(document)
    except InvalidInput as error:
        raise _BrokenDocument(error, first) from None
