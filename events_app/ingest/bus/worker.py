"""The worker's half of the bus.

A lease gives each shard to one worker at a time. Order does not rest on it: every worker starts at the head and
duplicates are dropped, so one that wakes after its lease has passed to another can only repeat what is stored.
"""

import logging
import random
import threading
from collections import defaultdict
from collections.abc import Iterator
from contextlib import suppress
from itertools import groupby

import msgspec
from django.contrib.auth.models import User
from django.db import InterfaceError, OperationalError
from redis import RedisError
from redis.exceptions import LockError

from events_app.db import connection
from events_app.ingest.bus import shards
from events_app.ingest.bus.entries import BusEntry, delete_pending_file, unpack_files
from events_app.ingest.bus.shards import Queued
from events_app.ingest.service import Batches, Receipt, commit
from runreel.errors import Unavailable
from sessions_app.models import Project

logger = logging.getLogger(__name__)

LEASE_SECONDS = 5
_ENTRIES_A_TURN = 50
_BYTES_A_TRANSACTION = 2**20
_PAUSE_SECONDS = 0.05
_BACK_OFF_SECONDS = 1
# PostgreSQL's class of errors for a value that is past one of its limits, which no retry mends.
_LIMIT_EXCEEDED = "54"


def run(stop: threading.Event) -> None:
    while not stop.is_set():
        try:
            pause = _round(stop)
        except RedisError as error:
            logger.warning("The event bus is unavailable: %s", error)
            pause = _BACK_OFF_SECONDS
        stop.wait(pause)


def _round(stop: threading.Event) -> float:
    """Give each waiting shard a turn, and return how long to pause."""
    waiting = list(shards.waiting())
    if not waiting:
        shards.wait_for_entry(500)
        return 0
    has_stored = has_failed = False
    for shard in random.sample(waiting, len(waiting)):
        try:
            has_stored |= not stop.is_set() and take_turn(shard)
        except (OperationalError, InterfaceError, Unavailable) as error:
            logger.warning("Entries stay on the bus, and will be tried again: %s", error)
            has_failed = True
        finally:
            connection.release()
    return 0 if has_stored else _BACK_OFF_SECONDS if has_failed else _PAUSE_SECONDS


def take_turn(shard: str) -> bool:
    """Store the entries at a shard's head, unless another worker has it."""
    lease = shards.client().lock(f"{shard}:lease", timeout=LEASE_SECONDS)
    if not lease.acquire(blocking=False):
        return False
    try:
        for group in _in_groups(shards.read(shard, _ENTRIES_A_TURN)):
            _settle(group)
            lease.reacquire()
    except LockError:
        logger.info("A turn took longer than its lease.")
    finally:
        with suppress(LockError):
            lease.release()
    return True


def _in_groups(entries: list[Queued]) -> Iterator[list[Queued]]:
    """Small entries share a transaction. One with files is alone, since their size is unknown."""
    group: list[Queued] = []
    size = 0
    for entry in entries:
        weight = _BYTES_A_TRANSACTION if entry.pending_file else len(entry.body)
        if group and size + weight > _BYTES_A_TRANSACTION:
            yield group
            group, size = [], 0
        group.append(entry)
        size += weight
    if group:
        yield group


def _settle(group: list[Queued]) -> None:
    try:
        _store(group)
    except Exception as error:
        if _is_passing(error):
            raise
        if len(group) > 1:
            for entry in group:
                _settle([entry])
            return
        logger.exception("Entry %s was set aside. `runreel bus status` lists it.", group[0].id)
        # Further lines of a database's error quote the row.
        shards.set_aside(group[0], f"{type(error).__name__}: {error}".splitlines()[0][:200])
        return
    shards.remove(group)
    for entry in group:
        with suppress(Unavailable):
            delete_pending_file(entry.pending_file)


def _is_passing(error: Exception) -> bool:
    state = getattr(error.__cause__, "sqlstate", None) or ""
    return isinstance(error, OperationalError | InterfaceError | Unavailable) and not state.startswith(_LIMIT_EXCEEDED)


def _store(group: list[Queued]) -> None:
    opened = [(msgspec.json.decode(queued.body, type=BusEntry), unpack_files(queued.pending_file)) for queued in group]
    for (project_id, user_id), neighbours in groupby(opened, lambda each: (each[0].project, each[0].user)):
        batches: Batches = defaultdict(list)
        for entry, files in neighbours:
            batches[entry.session] += [item.prepared(files) for item in entry.items]
        user = User.objects.filter(pk=user_id).first() if user_id else None
        commit(Project.objects.get(pk=project_id), user, batches, None, Receipt())
