"""Runreel's own exports."""

import base64
import binascii
from collections.abc import Iterator

from runreel import archive
from runreel.errors import InvalidInput
from runreel.formats.reader import BlobData, Item, Origin, Reader, SessionInfo
from runreel.schema.blobrefs import parse_ref
from runreel.schema.values import Json, Record, as_dict, as_str, as_text

_SESSION_FIELDS = ("title", "agentTaskMode", "tags", "metadata", "pinned", "continues")


class ExportReader(Reader):
    name = "Runreel export"
    reports_status = True

    def __init__(self, origin: Origin) -> None:
        super().__init__(origin)
        self._session: Record = {}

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
        else:
            # `exportedSeq` lets the session that this came from recognise its own events.
            seq = line.pop("seq", None)
            yield line | {"sessionId": self.session_id, "exportedSeq": seq}

    def finish(self) -> Iterator[Item]:
        if self._session.get("status") == "stopped":
            yield SessionInfo(self.session_id, {"ended": True})

    def _begin(self, header: Record) -> SessionInfo:
        if (version := header[archive.HEADER_FIELD]) != archive.VERSION:
            raise InvalidInput(
                f"This export is in format {as_text(version)[:20]}, and this Runreel reads format {archive.VERSION}. "
                "Upgrade Runreel to open it."
            )
        self._session = as_dict(header.get("session"))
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
