"""Run logs, and files of events as they would be posted. Ingestion translates both, so lines pass almost untouched."""

from collections.abc import Iterator

from runreel.errors import InvalidInput
from runreel.formats.reader import Item, Origin, Reader, SessionInfo, content_id
from runreel.schema import runlog, timestamps
from runreel.schema.values import Json, Record, as_records, as_str, as_text, first_of


class RunLogReader(Reader):
    name = "Runreel run log"
    reports_status = True
    passes_lines_on = True

    def __init__(self, origin: Origin) -> None:
        super().__init__(origin)
        self._last_times: dict[str, int] = {}
        self._count = 0

    @classmethod
    def recognises(cls, sample: list[Json]) -> bool:
        lines = as_records(sample)
        # Claude Code's lines, and those of agents modelled on it, have a `type` and a `sessionId` too.
        return any(map(_is_own, lines)) and not any("parentUuid" in line and "run" not in line for line in lines)

    def read(self, record: Json) -> Iterator[Item]:
        if not isinstance(record, dict):
            self.left_out["line that is not an object"] += 1
            return
        self._count += 1
        record = dict(record)
        if first_of(record, "run", "sessionId") is None:
            record["run"] = self.session_id
        self.session_id = as_text(first_of(record, "sessionId", "run"))
        if record.get("id") is None and (record.get("seq") is None or "sessionId" in record):
            record["id"] = content_id(self._count, record)
        self._keep_file_order(record)
        yield record
        if record.get("type") == runlog.SESSION_INFO:
            yield SessionInfo(self.session_id, runlog.session_fields(record))

    def _keep_file_order(self, record: dict[str, Json]) -> None:
        last = self._last_times.get(self.session_id)
        near = self.origin.modified if last is None else last
        stated = first_of(record, "timestamp", "ts")
        if (time_of_day := timestamps.time_of_day_ms(stated)) is not None:
            time = timestamps.on_nearest_day(time_of_day, near)
            record.pop("ts", None)
            record.update(timestamp=max(time, last or 0), sourceTimestamp=stated)
        elif stated is None:
            record.update(timestamp=(time := near), timeEstimated=True)
        else:
            try:
                time = timestamps.to_ms(stated)
            except InvalidInput:
                return  # Ingestion rejects the line and says why.
            if "run" in record and time < (last or 0):
                record.update(timestamp=last, sourceTimestamp=time)
        self._last_times[self.session_id] = max(time, last or 0)


def _is_own(line: Record) -> bool:
    if "type" in line and first_of(line, "run", "sessionId"):
        return True
    # Many agents have lines of these two types, with other fields.
    is_common = line.get("type") in ("tool_call", "tool_result")
    return as_str(line.get("type")) in runlog.TYPES and (not is_common or "tool" in line or "args" in line)
