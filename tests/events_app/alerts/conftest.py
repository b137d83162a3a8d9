import socket
from datetime import timedelta

import pytest
from django.utils import timezone

from events_app.alerts import figures
from tests.events_app.alerts.receiver import Receiver, make_alert


@pytest.fixture(autouse=True)
def names(monkeypatch):
    """Stands in for DNS. Whatever the code under test does, it looks nothing up and connects only to loopback."""
    table, connect = {"127.0.0.1": ["127.0.0.1"]}, socket.socket.connect

    def look_up(host, port, *args, **kwargs):
        if host not in table:
            raise socket.gaierror(socket.EAI_NONAME, "unknown")
        found = table[host]() if callable(table[host]) else table[host]
        return [(socket.AF_INET, socket.SOCK_STREAM, 6, "", (address, port or 0)) for address in found]

    def connect_to_loopback(self, address):
        if address[0] != "127.0.0.1":
            pytest.fail(f"It tried to connect to {address}.")
        return connect(self, address)

    monkeypatch.setattr(socket, "getaddrinfo", look_up)
    monkeypatch.setattr(socket, "getfqdn", lambda name="": "localhost")
    monkeypatch.setattr(socket.socket, "connect", connect_to_loopback)
    monkeypatch.setattr(figures, "_looked", {})
    return table


@pytest.fixture
def receiver(settings):
    settings.RUNREEL_ALERT_ALLOW_PRIVATE = True
    settings.RUNREEL_PUBLIC_URL = "http://runreel.example.com"
    with Receiver() as receiver:
        yield receiver


@pytest.fixture
def alert_on(creator, receiver):
    """Makes an alert that goes to the receiver, by default at the path of its condition."""

    def make(on="run_failed", path=None, **fields):
        return make_alert(creator, on, webhook=f"{receiver.url}/{path or on}", **fields)

    return make


@pytest.fixture
def pass_time(monkeypatch):
    now, passed = timezone.now, [timedelta()]
    monkeypatch.setattr(timezone, "now", lambda: now() + sum(passed, timedelta()))
    return lambda **length: passed.append(timedelta(**length))
