"""The admin over 10,000 sessions and a million events: `python -m benchmarks.fleet [DATABASE_URL]`."""

import random
import re
import statistics
import sys

import httpx

from benchmarks.harness import real_text, report, running_server, timed
from runreel.schema.timestamps import DAY_MS, now_ms
from runreel.schema.values import Record, encode
from tests.running import PASSWORD, Server, new_database

SESSIONS = 10_000
_TOOLS = ("Bash", "Read", "Edit", "Grep", "WebSearch", "browser", "query_orders", "send_email")
_ADMIN = "/admin/sessions_app/session/"
PAGES = {
    "Session list": _ADMIN,
    "Session list, filtered": f"{_ADMIN}?failed=true&status__exact=stopped&p=20",
    "Dashboard": "/admin/",
    "Failure groups": "/admin/failures/",
    "Failure groups, filtered": "/admin/failures/?environment=production&days=90",
    "The largest failure group": "/admin/failures/{group}/",
    "GET /api/failures": "/api/failures?days=30",
    "Session list, one user and version": f"{_ADMIN}?userId=user-7&version=1.2",
    "Dashboard, one environment (nine runs in ten)": "/admin/?environment=production",
    "Dashboard, one user": "/admin/?userId=user-7",
    "Dashboard, two chosen versions": "/admin/?a=1.0&b=1.3",
    "Two versions (API)": "/api/versions",
    "Search, a common word of one user": f"{_ADMIN}search/?q=return&userId=user-7",
    "A run's scores": "/session/run-5000/scores",
    "Search, a common word": f"{_ADMIN}search/?q=return",
    "Search, a rare word": f"{_ADMIN}search/?q=order4242",
    "Search, Chinese": f"{_ADMIN}search/?q=北京",
    "Search, two words in failed steps of one tool": f"{_ADMIN}search/?q=raise+ValueError&failed=true&tool=Bash",
    "Search, no hit": f"{_ADMIN}search/?q=zzyzx",
}


def session_events(number: int, chooser: random.Random) -> list[Record]:
    """A hundred events of about 300 bytes: a prompt, then a model call and a tool call 32 times over."""
    task = f"Look into order{number} {'查询北京天气' * (number % 50 == 0)}"
    events: list[Record] = [{"type": "chat", "sender": "user", "content": task}]
    for step in range(32):
        call = {"type": "toolUsed", "tool": chooser.choice(_TOOLS), "actionId": step}
        outcome = {"status": "error" if chooser.random() < 0.04 else "success", "result": real_text(chooser, 500)}
        events += [
            {"type": "llmCall", "model": "gpt-4o", "usage": {"inputTokens": 900 * step, "outputTokens": 80}},
            call | {"status": "start", "arguments": {"command": real_text(chooser, 80)}},
            call | outcome | {"durationMs": chooser.lognormvariate(6, 1)},
        ]
    events += [{"type": kind, "content": real_text(chooser, 300)} for kind in ("explanation", "chat")]
    events.append({"type": "statusUpdate", "agentStatus": "stopped"})
    start = now_ms() - 30 * DAY_MS * (SESSIONS - number) // SESSIONS
    return [{"sessionId": f"run-{number}", "timestamp": start + at * 900, **event} for at, event in enumerate(events)]


def describe_and_score(server: Server) -> None:
    """Four versions, 500 users, and three scores for each session."""
    chooser = random.Random(0)
    for first in range(0, SESSIONS, 100):
        scores = []
        for number in range(first, first + 100):
            session = {"sessionId": f"run-{number}"}
            whose = {"userId": f"user-{number % 500}", "version": f"1.{number * 4 // SESSIONS}"}
            whose["environment"] = "production" if number % 10 else "staging"
            server.api.post("/api/sessions", json=session | whose).raise_for_status()
            values = {"relevance": chooser.random(), "solved": chooser.random() < 0.8, "grade": chooser.choice("CCCPI")}
            scores += [
                session | {"type": "runreelScore", "name": name, "value": value} for name, value in values.items()
            ]
        server.api.post("/api/events", content=encode(scores)).raise_for_status()


def fill(server: Server, sessions: range) -> None:
    chooser = random.Random(sessions.start)
    for first in sessions[::20]:
        events = [event for number in range(first, first + 20) for event in session_events(number, chooser)]
        server.api.post("/api/events", content=encode(events)).raise_for_status()
    server.wait_until_idle()


def logged_in(server: Server) -> httpx.Client:
    browser = httpx.Client(base_url=server.url, timeout=60)
    token = re.findall(r'csrfmiddlewaretoken" value="(\w+)', browser.get("/admin/login/").text)[0]
    browser.post("/admin/login/", data={"username": "admin", "password": PASSWORD, "csrfmiddlewaretoken": token})
    return browser


def median_ms(client: httpx.Client, url: str, runs: int = 9) -> float:
    return statistics.median(timed(lambda: client.get(url).raise_for_status()) for _ in range(runs)) * 1000


def main() -> None:
    postgres = sys.argv[1] if len(sys.argv) > 1 else ""
    with running_server(postgres and new_database(postgres)) as server:
        fill(server, range(SESSIONS))
        describe_and_score(server)
        browser = logged_in(server)
        group = server.api.get("/api/failures?limit=1").json()["groups"][0]["id"]
        for name, url in PAGES.items():
            ms = median_ms(browser, url.format(group=group))
            report(f"{name} ({'PostgreSQL' if postgres else 'SQLite'})", f"{ms:.0f} ms", "under 300 ms", ms < 300)


if __name__ == "__main__":
    main()
