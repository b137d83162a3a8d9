"""Tells a session's viewers that it has changed. What has changed, they read from the database."""

import asyncio
import logging
import uuid
from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar

from asgiref.sync import async_to_sync
from channels.layers import InMemoryChannelLayer, get_channel_layer
from django.db import transaction

logger = logging.getLogger(__name__)

_PATIENCE_SECONDS = 1
_gathering: ContextVar[set[uuid.UUID] | None] = ContextVar("gathering", default=None)


def group_of(session_id: uuid.UUID) -> str:
    return f"session.{session_id.hex}"


def announce(session_id: uuid.UUID) -> None:
    """Once the current transaction commits."""
    if (changed := _gathering.get()) is not None:
        changed.add(session_id)
    else:
        transaction.on_commit(lambda: async_to_sync(_send)(session_id) if _may_be_watched(session_id) else None)


@contextmanager
def gathered() -> Iterator[set[uuid.UUID]]:
    """For a process that has no viewers: the sessions to announce, which it passes on to one that has."""
    token = _gathering.set(changed := set[uuid.UUID]())
    try:
        yield changed
    finally:
        _gathering.reset(token)


def _may_be_watched(session_id: uuid.UUID) -> bool:
    """Sending means a wait for the event loop. A viewer who joins after this check reads what it has missed."""
    layer = get_channel_layer()
    return not isinstance(layer, InMemoryChannelLayer) or group_of(session_id) in layer.groups


async def _send(session_id: uuid.UUID) -> None:
    try:
        async with asyncio.timeout(_PATIENCE_SECONDS):
            await get_channel_layer().group_send(group_of(session_id), {"type": "changed", "id": uuid.uuid4().hex})
    except Exception as error:
        # The write is durable, and viewers also poll.
        logger.warning("Viewers could not be woken: %r", error)
