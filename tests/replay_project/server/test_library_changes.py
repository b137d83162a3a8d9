"""That each change to a library still takes effect. `test_serving.py` has the body limit and slow readers."""

import asyncio
import socket
import threading
from pathlib import Path

import httpx
import pytest
from django.db import connection
from django.http import HttpResponse
from django.urls import path

from events_app.models import Event
from replay_project.server.handler import Handler
from tests.people import chat

threads = []


def note_thread(get_response):
    def middleware(request):
        threads.append(threading.current_thread())
        return get_response(request)

    return middleware


def view(request):
    threads.append(threading.current_thread())
    return HttpResponse()


urlpatterns = [path("", view)]


@pytest.mark.urls(__name__)
def test_requests_run_on_lasting_threads_and_visit_them_once(transactional_db, settings):
    settings.MIDDLEWARE = [f"{__name__}.note_thread"]
    handler = Handler()

    async def ask_twice():
        async with httpx.AsyncClient(transport=httpx.ASGITransport(handler), base_url="http://localhost") as client:
            return [(await client.get("/")).status_code for _ in range(2)]

    assert asyncio.run(ask_twice()) == [200, 200]
    assert len(threads) == 4
    assert threads[::2] == threads[1::2]
    assert all(thread.is_alive() and thread.name.startswith("runreel-") for thread in threads)
    assert not asyncio.iscoroutinefunction(handler._middleware_chain)


@pytest.mark.skipif(connection.vendor != "sqlite", reason="PostgreSQL gathers its own statistics")
def test_sqlite_goes_straight_to_a_row_of_a_session(creator):
    session = creator.record(chat("One short session, as on a new installation"))
    events = Event.objects.filter(session=session, seq__lte=10**6, row__in=[1, 2, 3]).order_by("timestamp", "seq")
    assert "event_row" in events.explain()
    assert "(session_id=? AND seq=?)" in Event.objects.filter(session=session, seq__in=range(60)).explain()


@pytest.mark.skipif(not Path("/proc/self/fd").exists(), reason="open files are read from /proc")
def test_a_large_body_is_on_disk_only_encrypted(server):
    size = 30 * 2**20
    with socket.create_connection(("127.0.0.1", server.port), timeout=30) as client:
        client.sendall(b"POST /api/events HTTP/1.1\r\nHost: localhost\r\nContent-Length: %d\r\n\r\n" % size)
        # More than the sockets' buffers hold, so the server has begun to take it in.
        client.sendall(b" " * (size - 1))
        opened = Path(f"/proc/{server.process.pid}/fd").iterdir()
        held = [each.read_bytes() for each in opened if str(each.resolve()).endswith("(deleted)")]
    assert max(map(len, held)) > size // 3
    assert not any(b" " * 16 in data for data in held if len(data) > size // 3)
