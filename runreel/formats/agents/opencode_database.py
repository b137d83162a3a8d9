"""opencode's SQLite database, as the records of its export. It is only read, and its tables of accounts never are."""

import sqlite3
from collections import defaultdict
from collections.abc import Iterator
from contextlib import closing
from pathlib import Path
from typing import IO

from runreel.errors import InvalidInput
from runreel.formats.agents.opencode import DATABASE
from runreel.formats.packing import Packing
from runreel.schema.values import Json, Record, as_dict, unpacked

# Rows are added, changed and deleted, and each of these changes a figure here.
_VERSIONS = """SELECT count(*), total(time_updated) FROM message WHERE session_id = :id
    UNION ALL SELECT count(*), total(time_updated) FROM part WHERE session_id = :id"""


class OpencodeDatabase(Packing):
    endings = tuple(f"opencode{channel}.db" for channel in ("", "-stable", "-beta", "-dev", "-local"))

    @staticmethod
    def holds(stream: IO[bytes]) -> bool:
        return stream.read(16) == b"SQLite format 3\0"

    @staticmethod
    def records(stream: IO[bytes], path: Path | None) -> Iterator[Json]:
        return OpencodeDatabase.changed_records(stream, path, {})

    @classmethod
    def changed_records(cls, stream: IO[bytes], path: Path | None, versions: Record) -> Iterator[Json]:
        if path is None:
            raise InvalidInput(
                "A database is read only where it lies, since its latest changes are in the files beside it. "
                "Give its path to `runreel import`, or send what `opencode export` prints."
            )
        path = path.resolve()
        # With no journal nobody has it open, and SQLite would leave a new one behind even for a reader.
        is_idle = not any(Path(f"{path}-{journal}").exists() for journal in ("wal", "journal"))
        written = path.stat().st_mtime_ns
        try:
            with closing(sqlite3.connect(f"{path.as_uri()}?mode=ro&immutable={is_idle:d}", uri=True)) as database:
                database.row_factory = sqlite3.Row
                database.text_factory = lambda text: text.decode(errors="replace")
                for record in _records(database, versions):
                    if is_idle and path.stat().st_mtime_ns != written:
                        raise InvalidInput("opencode changed its database while it was read. Import it again.")
                    yield record
        except (sqlite3.Error, IndexError) as error:
            raise InvalidInput(f"The database cannot be read: {error}.") from None


def _records(database: sqlite3.Connection, versions: Record) -> Iterator[Json]:
    tables = {row["name"] for row in database.execute("SELECT name FROM sqlite_master WHERE type = 'table'")}
    if not {"session", "message", "part"} <= tables:
        yield {"tables": sorted(tables)}
        return
    yield DATABASE
    sessions = {row["id"]: row for row in database.execute("SELECT * FROM session ORDER BY time_created, id")}
    families = defaultdict(list)
    for row in sessions.values():
        families[_root_of(row, sessions)].append(row)
    latest = {root: hash(tuple(_version_of(database, row) for row in family)) for root, family in families.items()}
    for root, family in families.items():
        if versions.get(root) != latest[root]:
            for row in family:
                yield from _session(database, row, tables)
    versions.update(latest)


def _version_of(database: sqlite3.Connection, row: sqlite3.Row) -> tuple[Json, ...]:
    return (*row, *(figure for figures in database.execute(_VERSIONS, {"id": row["id"]}) for figure in figures))


def _root_of(row: sqlite3.Row, sessions: dict[str, sqlite3.Row]) -> str:
    seen = set()
    while row["parent_id"] in sessions and row["id"] not in seen:
        seen.add(row["id"])
        row = sessions[row["parent_id"]]
    return str(row["id"])


def _session(database: sqlite3.Connection, row: sqlite3.Row, tables: set[str]) -> Iterator[Json]:
    """Each query is fetched whole, so that no read stays open and holds opencode's journal back."""

    def rows(query: str, key: str) -> list[sqlite3.Row]:
        return database.execute(query, [key]).fetchall()

    messages = rows("SELECT id, data FROM message WHERE session_id = ? ORDER BY time_created, id", row["id"])
    info = {name: row[name] for name in ("id", "title", "version", "directory")}
    info |= {"parentID": row["parent_id"], "revert": unpacked(row["revert"]), "time": {"created": row["time_created"]}}
    header: Record = {"info": info, "messages": [], "count": len(messages)}
    if "event" in tables:
        removals = rows("SELECT data FROM event WHERE aggregate_id = ? AND type GLOB 'message.removed*'", row["id"])
        header["removed"] = [as_dict(unpacked(removal["data"])).get("messageID") for removal in removals]
    if "session_message" in tables and not messages:
        header["unread"] = bool(rows("SELECT 1 FROM session_message WHERE session_id = ? AND type = 'user'", row["id"]))
    yield header
    for message in messages:
        parts = rows("SELECT id, data FROM part WHERE message_id = ? ORDER BY id", message["id"])
        yield {"info": _fields(message), "parts": list(map(_fields, parts))}


def _fields(row: sqlite3.Row) -> Record:
    data = row["data"].decode(errors="replace") if isinstance(row["data"], bytes) else row["data"]
    return (as_dict(unpacked(data)) or {"unreadable": data}) | {"id": row["id"]}
