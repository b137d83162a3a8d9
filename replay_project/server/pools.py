"""Which pool of threads serves a request. Each sort of work has its own, so that none can crowd out another."""

import re
import threading
from collections.abc import Callable, Mapping
from functools import cache, partial
from typing import Any, NamedTuple

from django.conf import settings

from events_app.api.socket import IN_THREAD
from events_app.ingest import small_posts
from replay_project.server.workers import Parties, WorkerPool

_RECORDING = re.compile(r"/(api/events|v1/traces|v1/logs|api/sessions)/?")
_UPLOAD = re.compile(r"/(api/import|api/session/.+/blobs|admin/.+/upload)/?", re.DOTALL)
_LINK = re.compile(r"/(?:api/|ws/)?share/([^/]*)")
_PROBES = ("/healthz", "/readyz", "/metrics")


class Pools(NamedTuple):
    recording: WorkerPool
    uploads: WorkerPool
    members: WorkerPool
    outsiders: WorkerPool
    sign_ons: WorkerPool
    member_sockets: WorkerPool
    link_sockets: WorkerPool
    probes: WorkerPool


@cache
def pools() -> Pools:
    connections = settings.RUNREEL_DB_POOL_SIZE
    requests, size = settings.RUNREEL_MAX_QUEUED_REQUESTS, settings.RUNREEL_MAX_QUEUED_BYTES
    recorders = max(2, connections // 4)
    # Whatever readers do, recording, upkeep and the probes find connections.
    readers = max(1, connections - recorders - 2)
    permit = threading.Semaphore(readers)
    return Pools(
        WorkerPool("recording", recorders, requests, size, light_threads=connections * small_posts.are_gathered()),
        WorkerPool("uploads", 2, max(2, requests // 4), 2 * size, permit),
        WorkerPool("members", max(2, readers // 2), max(2, requests // 2), size, permit),
        WorkerPool("outsiders", max(2, readers // 3), max(2, requests // 2), size // 8, permit),
        # These wait for the provider, which may hang.
        WorkerPool("sign-ons", max(2, readers // 3), max(2, requests // 4), size // 8, permit),
        WorkerPool("member sockets", 2, 0, 0, permit),
        WorkerPool("link sockets", 2, 0, 0, permit),
        WorkerPool("probes", 3, 32, 0),
    )


def is_upload(path: str) -> bool:
    return _UPLOAD.fullmatch(path) is not None


def pool_for(method: str, path: str, headers: Mapping[bytes, bytes]) -> WorkerPool:
    """Credentials are not checked yet. One who shows false ones is turned away by the first query."""
    if path in _PROBES:
        return pools().probes
    if path.startswith("/sso/"):
        return pools().sign_ons
    has_login = settings.SESSION_COOKIE_NAME.encode() in headers.get(b"cookie", b"")
    if _LINK.match(path) or path.startswith("/explore") or not (has_login or b"authorization" in headers):
        return pools().members if path.startswith("/admin/login") else pools().outsiders
    if method == "POST" and _RECORDING.fullmatch(path):
        return pools().recording
    return pools().uploads if method == "POST" and is_upload(path) else pools().members


def with_socket_pools(application: Callable[..., Any]) -> Callable[..., Any]:
    """Channels would run every viewer's reads on one thread, where a slow one holds up the rest."""

    async def serve(scope: dict[str, Any], receive: Any, send: Any) -> None:
        path = scope["path"]
        pool = pools().link_sockets if _LINK.match(path) else pools().member_sockets
        await application(scope | {IN_THREAD: partial(pool.run, parties=(path.lower(),))}, receive, send)

    return serve


def parties_of(pool: WorkerPool, path: str, address: str) -> Parties:
    """Agents often share an address, so only readers have shares."""
    if pool in (pools().recording, pools().uploads, pools().probes):
        return ()
    link = _LINK.match(path)
    return (f"address {address}", f"link {link[1].lower()}") if link else (f"address {address}",)
