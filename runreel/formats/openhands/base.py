"""What the two generations of OpenHands share: where a run's events are kept."""

import re
from abc import abstractmethod
from collections.abc import Iterator
from pathlib import Path

from runreel.formats.reader import Item, Origin, content_id
from runreel.formats.transcript import TranscriptReader, run_id
from runreel.schema.events import RawEvent
from runreel.schema.values import Json, Record, as_dict, as_list, as_number, as_records, as_str, first_of, one_line

_EVENT_FILE = re.compile(r"(event-[0-9]+-.+|[0-9]+)\.json")
_STILL_RUNNING = -1


class OpenHandsReader(TranscriptReader):
    """A record is one event, or a whole run with its events in a list."""

    def __init__(self, origin: Origin) -> None:
        super().__init__(origin)
        self.folder = _conversation_folder(origin.path)
        self._has_begun = False
        self._event_count = 0

    @staticmethod
    @abstractmethod
    def is_event(record: Record) -> bool: ...

    @abstractmethod
    def read_event(self, event: Record) -> Iterator[RawEvent]: ...

    @classmethod
    def recognises(cls, sample: list[Json]) -> bool:
        return any(cls.is_event(event) for record in sample for event in _events_of_run(record) or _flat([record]))

    def read(self, record: Json) -> Iterator[Item]:
        if events := _events_of_run(record):
            yield from self._run(record, events)
        elif "instance_id" in as_dict(record):
            self.left_out["run with no events"] += 1
        elif events := _flat([record]):
            if not self._has_begun:
                yield self._begin({}, _flat(self.origin.sample))
            yield from self._events(events)
        else:
            self.left_out["record that is not an event"] += 1

    def _begin(self, run: Record, events: list[Record]) -> Item:
        # The first event's time tells runs apart. Events that have none are told apart by all that they say.
        opening = events[:1] if events and events[0].get("timestamp") else events
        folder_name = one_line(self.folder.name, 128) if self.folder else ""
        self.start_session(folder_name or run_id(run.get("instance_id"), opening))
        self.start_clock(event.get("timestamp") for event in events)
        self._has_begun, self._event_count = True, 0
        self.model = as_dict(as_dict(run.get("metadata")).get("llm_config")).get("model")
        return self.info(instance=run.get("instance_id"))

    def _run(self, run: Record, events: list[Record]) -> Iterator[Item]:
        yield self._begin(run, events)
        if not any(event.get("source", "user") == "user" for event in events):
            yield from self.prompt(as_str(run.get("instruction")))
        yield from self._events(events)
        self.move_to("totals")
        yield from self.catch_up(total_usage(run.get("metrics")))
        patch = first_of(run.get("test_result"), "git_patch") or run.get("git_patch")
        yield from self.conclude(patch, run.get("error"), failed=True)

    def _events(self, events: list[Record]) -> Iterator[RawEvent]:
        for event in events:
            self._event_count += 1
            # Its own id will not do: old logs have none, or give many events the same one.
            self.move_to(content_id(event) if self.folder else self._event_count, event.get("timestamp"))
            if self.is_event(event):
                yield from self.read_event(event)
            else:
                yield self.plain("record", event)


def exit_code_in(fields: Record) -> int | float | None:
    code = as_number(fields.get("exit_code", as_dict(fields.get("metadata")).get("exit_code")))
    return None if code == _STILL_RUNNING else code


def total_usage(metrics: Json) -> Json:
    return as_dict(metrics).get("accumulated_token_usage")


def _flat(records: list[Json]) -> list[Record]:
    """Old evaluations list pairs of an action and its observation."""
    return [event for record in records for event in as_records(record if isinstance(record, list) else [record])]


def _events_of_run(record: Json) -> list[Record]:
    return _flat(as_list(first_of(record, "history", "trajectory", "events", "items")))


def _conversation_folder(path: Path | None) -> Path | None:
    """For a file that holds one event, the folder of its conversation."""
    if path is None or not _EVENT_FILE.fullmatch(path.name):
        return None
    folder = path.resolve().parent
    if folder.name == "events":
        return folder.parent
    return folder if path.name.startswith("event-") else None
