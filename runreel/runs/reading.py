"""Reads a run line by line, from a log in any known format or from a server, in flat memory."""

import os
import re
import time
from collections import OrderedDict
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from itertools import chain, islice
from pathlib import Path
from typing import Any
from urllib.parse import unquote

from runreel.analysis.calls import Call, merge
from runreel.analysis.pairing import CHUNK, Pairing, Placement
from runreel.errors import InvalidInput
from runreel.formats.logfile import LogFile
from runreel.formats.losses import losses_of
from runreel.formats.normalising import Normaliser
from runreel.formats.reader import Item, SessionInfo
from runreel.recording.log import default_folder, log_path
from runreel.schema.event_types import EventType, RowKind
from runreel.schema.events import EventData, plain
from runreel.schema.statuses import OPEN
from runreel.schema.values import Record, as_count, as_dict, as_list, as_text, first_of

_PLAYER_URL = re.compile(r"(https?://.+?)/session/([^?#]+)")
_FOLLOW_SECONDS = 0.3
# A finished call can still be revised for this long.
_FINISHED_CALLS_KEPT = 200
_SEQS_KEPT = 5000

Warn = Callable[[str], None]
# Each as the log has it and as an event. None is a pause in a run that is followed.
Events = Iterator[tuple[Record, EventData] | None]
# By session and id: how many items had come when it was last taken back, and from what time on.
Retracted = dict[tuple[str, str], tuple[int, int]]
Describe = Callable[[Record], None]


@dataclass
class Line:
    # As the log has it, and as an event.
    record: Record
    event: EventData
    place: Placement
    # For an event of a tool or model call: the call, and its events so far.
    call: Call | None
    call_events: list[EventData]
    # For a branch: the seq of the event that it goes on from, if that is recent enough to be known.
    after_seq: int | None = None

    @property
    def merged(self) -> EventData:
        return merge(self.call_events)

    @property
    def ends_call(self) -> bool:
        return self.call is not None and self.place.phase not in (*OPEN, CHUNK)


def read_run(run: Any, url: str | None = None, warn: Warn = lambda _: None) -> Iterator[Line]:
    """`run` is a log's path, an `EventLog`, the id of a run in `replay_logs`, or a server's session, by id or link."""
    name = name_of(run)
    if found := server_session(name, url):
        return _paired(_from_server(*found, False))
    return _paired(_from_file(_logs_named(name)[0], False, warn))


def watch_run(run: Any, url: str | None, follow: bool, warn: Warn) -> Iterator[Line | None]:
    """As `read_run`, without what the log takes back. With `follow`, None says that there is no more for now."""
    name = name_of(run)
    if found := server_session(name, url):
        return _paired_with_pauses(_from_server(*found, follow))
    path = _logs_named(name)[0]
    return _paired_with_pauses(_from_file(path, follow, warn, retracted=_retractions_in_file(path, follow)))


def read_whole(run: Any, url: str | None, warn: Warn) -> tuple[list[Line], Record]:
    """All that stands of a run, from a log or a server, and what is said of its session."""
    described: Record = {}
    if found := server_session(name_of(run), url):
        return list(_paired(_from_server(*found, False, described.update))), described

    def describe(fields: Record) -> None:
        described.update(fields, metadata=as_dict(described.get("metadata")) | as_dict(fields.get("metadata")))

    return list(read_standing(run, warn, describe)), described


def read_standing(log: Any, warn: Warn, describe: Describe = lambda _: None) -> Iterator[Line]:
    """A whole log, without the events that it takes back. It is held in memory."""
    path = _logs_named(name_of(log))[0]
    return _paired(iter(list(_from_file(path, False, warn, _retractions_in_file(path, False), describe))))


def name_of(run: Any) -> str:
    return os.fspath(getattr(run, "path", run))


def _logs_named(name: str) -> list[Path]:
    paths = (Path(name), log_path(name))
    return [path for path in paths if os.path.exists(path) and not path.is_dir()]  # noqa: PTH110 (must not raise)


def server_session(name: str, url: str | None) -> tuple[str, str] | None:
    """The server and the session that a run's name stands for; None if it names a log."""
    if _logs_named(name):
        return None
    if name == "-":
        raise InvalidInput("Only `runreel import -` reads standard input. Save the log to a file, and name that.")
    if os.path.isdir(name):  # noqa: PTH112
        raise InvalidInput(f"{name} is a folder. Name one log in it, or use `runreel stats` or `runreel import`.")
    url, name = session_in_link(name) or (url, name)
    if not (url := url or os.environ.get("RUNREEL_URL")):
        raise InvalidInput(
            f"There is no file {name}, nor a run of that id in {default_folder()}. "
            "For a server's session, set RUNREEL_URL."
        )
    return url, name


def session_in_link(name: str) -> tuple[str, str] | None:
    """The server and the session of a link to the player."""
    return (link[1], unquote(link[2])) if (link := _PLAYER_URL.match(name)) else None


def _retractions_in_file(path: Path, growing: bool) -> Retracted:
    log = LogFile(path)
    with log.open() as stream:
        items = log.read(stream, growing)
        first = list(islice(items, 1))
        # A plain run log can be huge, and a search for the word is far quicker than a reading.
        if log.reader and log.reader.passes_lines_on and not log.is_document:
            with log.open() as again:
                if not any(b"retraction" in line for line in again):
                    return {}
        return _retractions_in(chain(first, items))


def _retractions_in(items: Iterable[Item]) -> Retracted:
    retracted: Retracted = {}
    for at, item in enumerate(items):
        if isinstance(item, dict) and item.get("type") == EventType.RETRACTION:
            session = as_text(first_of(item, "sessionId", "run"))
            reach = at, as_count(item.get("since")) or 0
            retracted.update({(session, as_text(each)): reach for each in as_list(item.get("ids"))})
    return retracted


def _from_file(
    path: Path,
    follow: bool,
    warn: Warn,
    retracted: Retracted | None = None,
    describe: Describe = lambda _: None,
) -> Events:
    log, normalise = LogFile(path), Normaliser()
    count, session = 0, None
    others: set[str] = set()
    while True:
        with log.open() as stream:
            items: Iterable[Item] = log.read(stream, growing=follow)
            if log.reader:
                # What has been given cannot be taken back, but what came with its retraction can.
                retracted = _retractions_in(items := list(items))
            for at, item in enumerate(items):
                if isinstance(item, SessionInfo) and session in (None, item.session_id):
                    describe(item.fields)
                if not isinstance(item, dict) or item.get("type") == EventType.RETRACTION:
                    continue
                try:
                    event, _ = normalise(item)
                except InvalidInput as error:
                    warn(f"A line was left out: {error}")
                    continue
                session = session or event["sessionId"]
                if event["sessionId"] != session:
                    others.add(event["sessionId"])
                    continue
                count += 1
                event["seq"] = as_count(event.get("clientSeq")) or count
                end, since = retracted.get((session, as_text(event.get("id"))), (0, 0)) if retracted else (0, 0)
                if at < end and event["timestamp"] >= since:
                    continue
                yield (log.record if log.reader and log.reader.passes_lines_on else plain(event)), event
        if follow and log.is_document:
            warn("This log is one document, so it was read once. `runreel import --follow` can follow it.")
        if not follow or log.is_document:
            break
        yield None
        time.sleep(_FOLLOW_SECONDS)
    for _, text in losses_of(log, session or ""):
        warn(text)
    if others:
        warn(f"The file holds {len(others) + 1} runs, and only the first was read. Import it to see them all.")


def _from_server(url: str, session: str, follow: bool, describe: Describe = lambda _: None) -> Events:
    from runreel.recording.client import Client, session_path

    client = Client(url, attempts=20 if follow else 2)
    query: Record = {"whole": "true"}
    # A late event may belong before the cursor, so each round takes all that had arrived when it began.
    arrived = None
    while True:
        page = client.request("GET", session_path(session, "replay"), params=query)
        describe(page["session"])
        arrived = page["lastSeq"] if arrived is None else arrived
        for event in page["events"]:
            query["cursor"] = f"{event['timestamp']}_{event['seq'] + 1}"
            if not follow or event["seq"] <= arrived:
                yield event, event
        if not page["hasMore"]:
            if not follow:
                return
            query, arrived = {"whole": "true", "afterSeq": arrived}, None
            yield None
            time.sleep(_FOLLOW_SECONDS)


def _paired(source: Events) -> Iterator[Line]:
    return filter(None, _paired_with_pauses(source))


def _paired_with_pauses(source: Events) -> Iterator[Line | None]:
    pairing = Pairing()
    events_by_row: dict[int, list[EventData]] = {}
    rows_by_id: dict[str, int] = {}
    finished: OrderedDict[int, Call] = OrderedDict()
    seqs: OrderedDict[str, int] = OrderedDict()
    for each in source:
        if each is None:
            yield None
            continue
        record, event = each
        event["id"] = as_text(event.get("id")) or str(event["seq"])
        seqs.setdefault(event["id"], event["seq"])
        if len(seqs) > _SEQS_KEPT:
            seqs.popitem(last=False)
        place = pairing.place(event, rows_by_id.get(event["id"]))
        call = pairing.calls.get(place.row)
        if call and place.phase != CHUNK:
            rows_by_id[event["id"]] = place.row
            events_by_row[place.row] = [*events_by_row.get(place.row, ()), event]
            if call.status in OPEN:
                finished.pop(place.row, None)
            else:
                finished[place.row] = call
        after_seq = seqs.get(as_text(event.get("after"))) if place.kind == RowKind.BRANCH else None
        yield Line(record, event, place, call, events_by_row.get(place.row, []), after_seq)
        if len(finished) > _FINISHED_CALLS_KEPT:
            row, oldest = finished.popitem(last=False)
            pairing.forget(oldest)
            for forgotten in events_by_row.pop(row):
                rows_by_id.pop(forgotten["id"], None)
