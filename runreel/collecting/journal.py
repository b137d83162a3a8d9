"""What this machine has sent to one destination, so that a restart carries on. It holds none of the logs' text."""

import json
import os
import sqlite3
from array import array
from collections import Counter
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import NamedTuple

import platformdirs
import xxhash

from runreel import __version__
from runreel.collecting.sources import Version
from runreel.collecting.surveying import states_time
from runreel.formats.reader import BlobData, Item, SessionInfo
from runreel.schema.values import Json, dump_ascii

_TABLES = """
PRAGMA journal_mode = WAL;
PRAGMA synchronous = NORMAL;
CREATE TABLE IF NOT EXISTS log (path BLOB PRIMARY KEY, seen TEXT);
CREATE TABLE IF NOT EXISTS sent (path BLOB, digests BLOB);
CREATE INDEX IF NOT EXISTS sent_by_path ON sent (path);
CREATE TABLE IF NOT EXISTS fact (kind TEXT, name TEXT, value TEXT, PRIMARY KEY (kind, name));
"""


class Seen(NamedTuple):
    """A log as it was last read."""

    version: Version
    # False if it might still have been growing, and its reader may have more to say once it is not.
    is_whole: bool = True
    # If sessions were left out: the options that did so, and those sessions that they exclude.
    choice: str = ""
    excluded: tuple[str, ...] = ()


class Journal:
    def __init__(self, path: Path | None = None) -> None:
        """With no path, nothing outlasts the process."""
        if path:
            for folder in (path.parent.parent, path.parent):
                folder.mkdir(mode=0o700, parents=True, exist_ok=True)
        self._database = sqlite3.connect(path or ":memory:", timeout=30)
        self._database.executescript(_TABLES)
        # Another release may read more out of the same logs.
        if self.fact("made", "by") != __version__:
            self._database.executescript("DELETE FROM log; DELETE FROM sent;")
            self.set_fact("made", "by", __version__)

    def close(self) -> None:
        self._database.close()

    def seen(self, log: Path) -> Seen | None:
        for (text,) in self._database.execute("SELECT seen FROM log WHERE path = ?", [os.fsencode(log)]).fetchall():
            version, is_whole, choice, excluded = json.loads(text)
            return Seen(Version(*version), is_whole, choice, tuple(excluded))
        return None

    def sent(self, log: Path) -> Counter[int]:
        rows = self._database.execute("SELECT digests FROM sent WHERE path = ?", [os.fsencode(log)])
        return Counter(digest for (digests,) in rows for digest in array("Q", digests))

    def record(self, log: Path, seen: Seen, digests: "array[int]") -> None:
        with self._database as database:
            database.execute("REPLACE INTO log VALUES (?, ?)", [os.fsencode(log), json.dumps(seen)])
            if digests:
                database.execute("INSERT INTO sent VALUES (?, ?)", [os.fsencode(log), digests.tobytes()])

    def forget(self, log: Path) -> None:
        with self._database as database:
            database.execute("DELETE FROM log WHERE path = ?", [os.fsencode(log)])
            database.execute("DELETE FROM sent WHERE path = ?", [os.fsencode(log)])

    def fact(self, kind: str, name: str) -> Json:
        query = "SELECT value FROM fact WHERE kind = ? AND name = ?"
        rows = self._database.execute(query, [kind, json.dumps(name)]).fetchall()
        return json.loads(rows[0][0]) if rows else None

    def facts(self, kind: str) -> dict[str, Json]:
        rows = self._database.execute("SELECT name, value FROM fact WHERE kind = ?", [kind])
        return {json.loads(name): json.loads(value) for name, value in rows}

    def set_fact(self, kind: str, name: str, value: Json) -> None:
        with self._database as database:
            database.execute("REPLACE INTO fact VALUES (?, ?, ?)", [kind, json.dumps(name), json.dumps(value)])

    def drop_fact(self, kind: str, name: str) -> None:
        with self._database as database:
            database.execute("DELETE FROM fact WHERE kind = ? AND name = ?", [kind, json.dumps(name)])


def journal_path(fingerprint: str) -> Path:
    data = os.environ.get("RUNREEL_DATA_DIR") or platformdirs.user_data_dir("runreel")
    return Path(data).expanduser() / "imports" / f"{fingerprint}.db"


def unsent(items: Iterable[Item], sent: Counter[int], digests: "array[int]") -> Iterator[Item]:
    """The items that are not among those `sent`. Their own digests are added to `digests`."""
    for item in items:
        if sent[digest := _digest_of(item)]:
            sent[digest] -= 1
        else:
            digests.append(digest)
            yield item


def _digest_of(item: Item) -> int:
    if isinstance(item, BlobData):
        return xxhash.xxh3_64_intdigest(dump_ascii(item.session_id) + item.data)
    if isinstance(item, SessionInfo):
        return xxhash.xxh3_64_intdigest(dump_ascii([item.session_id, item.fields]))
    return xxhash.xxh3_64_intdigest(dump_ascii(item if states_time(item) else item | {"timestamp": 0}))
