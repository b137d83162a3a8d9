"""Runreel's own exports."""

import base64
import binascii
from collections.abc import Iterator

from runreel import archive
from runreel.analysis.model_inputs import SETTINGS, setting_from
from runreel.errors import InvalidInput
from runreel.formats.reader import BlobData, Item, Origin, Reader, SessionInfo
from runreel.schema import provenance
from runreel.schema.blobrefs import parse_ref
from runreel.schema.values import Json, Record, as_count, as_dict, as_str, as_text, dump_ascii

_SESSION_FIELDS = ("title", "agentTaskMode", "tags", "metadata", "pinned", "continues", *provenance.COLUMNS)
# A short line can name any amount, and no server takes an event of this size.
_LARGEST_INPUT = 256 * 2**20


class _Messages:
    """The messages of a compact export, by number."""

    def __init__(self) -> None:
        self._lines: dict[int, tuple[Record, int]] = {}

    def add(self, line: Record) -> None:
        self._lines[as_count(line[archive.MESSAGE_FIELD]) or 0] = (line, len(dump_ascii(line)))

    def put_back(self, call: Record) -> bool:
        """In place. Says whether the call now has its input."""
        settings = as_dict(call.pop(archive.SETTING_RANGES_FIELD, None))
        wanted = {name: settings[name] for name in SETTINGS if name in settings}
        if archive.RANGES_FIELD in call:
            wanted["messages"] = call.pop(archive.RANGES_FIELD)
        found = {name: lines for name, ranges in wanted.items() if (lines := self._lines_in(ranges)) is not None}
        for name, lines in found.items():
            values = [line.get("message") for line in lines]
            call[name] = setting_from(name, values) if name in SETTINGS else values
            if any("cut" in line for line in lines):
                call["cut"] = True
        return len(found) == len(wanted)

    def _lines_in(self, ranges: Json) -> list[Record] | None:
        found, room = [], _LARGEST_INPUT
        try:
            for first, last in ranges:
                for number in range(first, last + 1):
                    line, size = self._lines[number]
                    found.append(line)
                    if (room := room - size) < 0:
                        return None
        except (KeyError, TypeError, ValueError):
            return None
        return found


class ExportReader(Reader):
    name = "Runreel export"
    reports_status = True

    def __init__(self, origin: Origin) -> None:
        super().__init__(origin)
        self._session: Record = {}
        self._messages: _Messages | None = None

    @classmethod
    def recognises(cls, sample: list[Json]) -> bool:
        return archive.HEADER_FIELD in as_dict(sample[0])

    def read(self, record: Json) -> Iterator[Item]:
        line = as_dict(record)
        if archive.HEADER_FIELD in line and "type" not in line:
            yield from self.finish()
            yield self._begin(line)
        elif archive.BLOB_FIELD in line and "type" not in line:
            yield from self._blob(line)
        elif self._messages and archive.MESSAGE_FIELD in line and "type" not in line:
            self._messages.add(line)
        else:
            if self._messages and not self._messages.put_back(line):
                self.left_out["model call's input that is missing or damaged"] += 1
            # `exportedSeq` lets the session that this came from recognise its own events.
            seq = line.pop("seq", None)
            yield line | {"sessionId": self.session_id, "exportedSeq": seq}

    def finish(self) -> Iterator[Item]:
        if self._session.get("status") == "stopped":
            yield SessionInfo(self.session_id, {"ended": True})

    def _begin(self, header: Record) -> SessionInfo:
        if (version := header[archive.HEADER_FIELD]) not in (archive.PLAIN_VERSION, archive.VERSION):
            raise InvalidInput(
                f"This export is in format {as_text(version)[:20]}, and this Runreel reads format {archive.VERSION}. "
                "Upgrade Runreel to open it."
            )
        self._session = as_dict(header.get("session"))
        self._messages = _Messages() if version == archive.VERSION else None
        self.start_session(as_text(self._session.get("externalId")) or self.session_id)
        return SessionInfo(
            self.session_id, {name: self._session[name] for name in _SESSION_FIELDS if self._session.get(name)}
        )

    def _blob(self, line: Record) -> Iterator[BlobData]:
        ref = parse_ref(line[archive.BLOB_FIELD])
        try:
            if ref is None:
                raise KeyError(archive.BLOB_FIELD)
            data = (
                base64.b64decode(as_str(line["data"]))
                if "data" in line
                else self.origin.member(archive.blob_name(ref.digest))
            )
        except (KeyError, binascii.Error, ValueError):
            self.left_out["file that is missing or damaged"] += 1
        else:
            yield BlobData(self.session_id, ref.content_type, data)
