"""The streams in Redis. An entry stays at the head of its shard until it is stored, so none needs claiming back."""

import time
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from functools import cache
from typing import Any, NamedTuple

import redis
from django.conf import settings
from redis.backoff import NoBackoff
from redis.retry import Retry

from runreel.errors import Unavailable

PREFIX = "runreel:bus:"
# Fixed, since a change would put a session's entries in two shards at once.
SHARDS = [f"{PREFIX}shard:{number}" for number in range(32)]
# The names in Redis are a stored format: entries wait there across an upgrade. `parcel` names a pending file.
SET_ASIDE = f"{PREFIX}set-aside"
_BYTES = f"{PREFIX}bytes"
_PENDING_FILES = f"{PREFIX}parcels"

# Each script acts only if the entry is still there, since two workers can come to store the same one.
_REMOVE = """
if redis.call('XDEL', KEYS[1], ARGV[1]) == 0 then return 0 end
redis.call('DECRBY', KEYS[2], ARGV[2])
redis.call('SREM', KEYS[3], ARGV[3])
"""
_MOVE = """
local found = redis.call('XRANGE', KEYS[1], ARGV[1], ARGV[1])[1]
if not found then return 0 end
redis.call('XADD', KEYS[2], '*', 'body', found[2][2], 'parcel', found[2][4], 'shard', ARGV[2], 'reason', ARGV[3])
redis.call('XDEL', KEYS[1], ARGV[1])
redis.call('INCRBY', KEYS[3], ARGV[4])
"""


class Queued(NamedTuple):
    id: str
    body: bytes
    pending_file: str
    shard: str
    reason: str


class Backlog(NamedTuple):
    entries: int
    size: int
    oldest_seconds: float
    set_aside: int


@cache
def client() -> Any:
    options = {"socket_connect_timeout": 2, "socket_timeout": 10, "retry": Retry(NoBackoff(), 0)}
    return redis.Redis.from_url(settings.REDIS_URL, **options)


@contextmanager
def redis_errors() -> Iterator[None]:
    try:
        yield
    except redis.RedisError as error:
        # Only its kind: the text of an error in a transaction quotes the command, with its events.
        raise Unavailable(f"The event bus is unavailable ({type(error).__name__}). Send the request again.") from None


def shard_of(project_id: int, session: str) -> str:
    return SHARDS[zlib.crc32(f"{project_id}:{session.lower()}".encode()) % len(SHARDS)]


def require_room() -> None:
    if int(client().get(_BYTES) or 0) >= settings.RUNREEL_BUS_MAX_BYTES:
        raise Unavailable("The event bus is full (RUNREEL_BUS_MAX_BYTES). Send the request again.")


def append(transaction: Any, shard: str, body: bytes, pending_file: str) -> None:
    transaction.xadd(shard, {"body": body, "parcel": pending_file})
    transaction.incrby(_BYTES, len(body))
    if pending_file:
        transaction.sadd(_PENDING_FILES, pending_file)


def read(stream: str, count: int, after: str = "0") -> list[Queued]:
    found = []
    for entry_id, fields in client().xrange(stream, f"({after}", count=count):
        pending_file, shard, reason = (fields.get(name, b"").decode() for name in (b"parcel", b"shard", b"reason"))
        found.append(Queued(entry_id.decode(), fields[b"body"], pending_file, shard or stream, reason))
    return found


def remove(entries: list[Queued]) -> None:
    pipeline = client().pipeline(transaction=False)
    for entry in entries:
        pipeline.eval(_REMOVE, 3, entry.shard, _BYTES, _PENDING_FILES, entry.id, len(entry.body), entry.pending_file)
    pipeline.execute()


def set_aside(entry: Queued, reason: str) -> None:
    client().eval(_MOVE, 3, entry.shard, SET_ASIDE, _BYTES, entry.id, entry.shard, reason, -len(entry.body))


def entries_set_aside() -> Iterator[Queued]:
    """Those that are there now, so that one that is retried and fails again does not come round twice."""
    after, left = "0", client().xlen(SET_ASIDE)
    while left and (page := read(SET_ASIDE, min(left, 20), after)):
        yield from page
        after, left = page[-1].id, left - len(page)


def retry(entry: Queued) -> None:
    client().eval(_MOVE, 3, SET_ASIDE, entry.shard, _BYTES, entry.id, entry.shard, "", len(entry.body))


def discard(entry: Queued) -> None:
    client().eval(_REMOVE, 3, SET_ASIDE, _BYTES, _PENDING_FILES, entry.id, 0, entry.pending_file)


def is_awaited(pending_file: str) -> bool:
    return bool(client().sismember(_PENDING_FILES, pending_file))


def waiting() -> dict[str, int]:
    """The shards that hold entries, and how many."""
    pipeline = client().pipeline(transaction=False)
    for shard in SHARDS:
        pipeline.xlen(shard)
    return {shard: length for shard, length in zip(SHARDS, pipeline.execute(), strict=True) if length}


def wait_for_entry(milliseconds: int) -> None:
    client().xread(dict.fromkeys(SHARDS, "0"), count=1, block=milliseconds)


def backlog() -> Backlog:
    lengths, now = waiting(), time.time()
    # An entry's id begins with the millisecond at which it was appended.
    oldest = min((int(head.id.partition("-")[0]) / 1000 for shard in lengths for head in read(shard, 1)), default=now)
    size = int(client().get(_BYTES) or 0)
    return Backlog(sum(lengths.values()), size, max(0, now - oldest), client().xlen(SET_ASIDE))
