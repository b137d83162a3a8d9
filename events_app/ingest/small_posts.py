"""Small posts that arrive together share one transaction, and so one flush of SQLite's log."""

import logging
import threading
from collections.abc import Sequence
from concurrent.futures import Future
from functools import partial
from typing import NamedTuple

from django.conf import settings
from django.contrib.auth.models import User
from django.db import InterfaceError, OperationalError, connection

from events_app.db.health import noting_the_outcome
from events_app.ingest.parsing import events_in
from events_app.ingest.prepare import Preparer
from events_app.ingest.processes import PROCESSES, SMALL_POST_BYTES
from events_app.ingest.service import Batches, Receipt, by_session, store_piece
from events_app.ingest.streams import ChunkMasker
from runreel.errors import InvalidInput
from runreel.schema.event_types import EventType
from runreel.schema.values import Record
from sessions_app.models import Project
from sessions_app.writing import write_transaction

logger = logging.getLogger(__name__)

_MOST_SESSIONS = 4


class Post(NamedTuple):
    project: Project
    user: User
    body: bytes
    base_url: str


class _Ready(NamedTuple):
    post: Post
    batches: Batches
    masker: ChunkMasker
    receipt: Receipt


def are_gathered() -> bool:
    """PostgreSQL shares its own flushes, and groups could deadlock there."""
    return connection.vendor == "sqlite" and not settings.RUNREEL_BUS


class Gathering:
    """No post waits for company. Those that come while a group is being stored make up the next."""

    def __init__(self) -> None:
        self._changed = threading.Condition()
        self._waiting: list[tuple[Post, Future[Record | None]]] = []
        self._is_storing = False

    def store(self, post: Post) -> Record | None:
        """The reply, once the post is durable. None if nothing was stored, and it must go in alone."""
        if len(post.body) >= SMALL_POST_BYTES or not are_gathered():
            return None
        reply: Future[Record | None] = Future()
        with self._changed:
            self._waiting.append((post, reply))
            self._changed.wait_for(lambda: reply.done() or not self._is_storing)
            if reply.done():
                return reply.result()
            group, self._waiting, self._is_storing = self._waiting, [], True
        self._lead(group)
        return reply.result()

    def _lead(self, group: list[tuple[Post, Future[Record | None]]]) -> None:
        posts, replies = zip(*group, strict=True)
        try:
            results = PROCESSES.run(partial(store_together, posts), sum(len(p.body) for p in posts), len(posts))
            for reply, result in zip(replies, results, strict=True):
                reply.set_result(result)
        except BaseException as error:
            for reply in replies:
                reply.set_exception(error)
        finally:
            with self._changed:
                self._is_storing = False
                self._changed.notify_all()


SMALL_POSTS = Gathering()


def store_together(posts: Sequence[Post]) -> list[Record | None]:
    """A reply for each post, or None for one that is left out. Raises only if the database would fail them all."""
    try:
        prepared = list(map(_ready, posts))
        if group := [each for each in prepared if each]:
            with noting_the_outcome(), write_transaction():
                for post, batches, masker, receipt in group:
                    receipt.sessions = list(store_piece(post.project, post.user, batches, masker, receipt).values())
    except (OperationalError, InterfaceError):
        raise
    except Exception:
        logger.warning("Posts could not be stored together, so each is tried alone.", exc_info=True)
        return [None] * len(posts)
    for each in group:
        each.receipt.report()
    return [each.receipt.as_json(each.post.base_url) if each else None for each in prepared]


def _ready(post: Post) -> _Ready | None:
    """None if it has a fault to report, or could keep the others waiting."""
    preparer = Preparer(post.project)
    try:
        with events_in(post.body) as sent:
            usable, rejected = preparer(sent)
    except InvalidInput:
        return None
    batches = by_session(usable)
    is_slow = any(each.files or each.event["type"] == EventType.RETRACTION for each in usable)
    if rejected or is_slow or not 0 < len(batches) <= _MOST_SESSIONS:
        return None
    return _Ready(post, batches, ChunkMasker(preparer.redactor), Receipt())
