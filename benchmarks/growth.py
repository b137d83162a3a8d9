"""Whether ten times the stored data slows anything down, and what a session takes: `python -m benchmarks.growth`."""

import base64
import random
import statistics
from collections.abc import Callable
from functools import partial

from benchmarks.fleet import fill, median_ms
from benchmarks.harness import database_bytes, real_text, report, running_server, timed
from benchmarks.load import native_batch, post_all
from runreel.schema.values import Record, encode
from tests.browser.watching import picture, say, tool
from tests.running import Server

SESSIONS = 300
ROUNDS = 5
_TYPICAL_SESSIONS = 20


def ingest_ms(server: Server, round_: int) -> float:
    chooser = random.Random(round_)
    bodies = [encode(native_batch(chooser, round_ * 40 + number)) for number in range(12)]
    seconds = timed(lambda: post_all(server.port, "/api/events", {"Authorization": f"Bearer {server.key}"}, bodies))
    server.wait_until_idle()
    return seconds * 1000


def reading(route: str) -> Callable[[Server, int], float]:
    return lambda server, round_: median_ms(server.api, f"/api/session/run-{round_ * 50}/{route}")


def growth() -> None:
    seek = f"player/pieces?panels=90&rows={','.join(map(str, range(30, 90)))}"
    with running_server() as small, running_server() as large:
        fill(small, range(SESSIONS))
        fill(large, range(SESSIONS * 10))
        for name, measure in (("Page read", reading("replay")), ("Seek", reading(seek)), ("Ingest", ingest_ms)):
            rounds = [(measure(small, round_), measure(large, round_)) for round_ in range(ROUNDS)]
            before, after = map(statistics.median, zip(*rounds, strict=True))
            figure = f"{before:.0f} → {after:.0f} ms ({after / before:.2f}×)"
            report(f"{name}, from 30,000 to 300,000 stored events", figure, "within 1.5×", after <= before * 1.5)


def typical_session() -> None:
    chooser, image_bytes = random.Random(1), 0
    with running_server() as server:
        database = server.folder / "data/runreel.db"
        empty = database_bytes(database)
        for number in range(_TYPICAL_SESSIONS):
            images = [picture((number, shot, 0)) for shot in range(10)]
            image_bytes += sum(len(base64.b64decode(image.partition(",")[2])) for image in images)
            events = [tool("browser", screenshot=image, result=real_text(chooser)) for image in images]
            events += [say(real_text(chooser)) for _ in range(40)]
            server.api.post("/api/events", json={"sessionId": number, "events": events}).raise_for_status()
        server.wait_until_indexed()
        kilobytes = (database_bytes(database) - empty) / _TYPICAL_SESSIONS / 1000
        stored = sum(path.stat().st_size for path in server.folder.glob("data/blobs/*/*"))
    report(
        "Database for 50 events of 1 KB and ten screenshots", f"{kilobytes:.0f} KB", "about 200 KB", kilobytes <= 200
    )
    report("Blob space, against the images' own", f"{stored / image_bytes:.2f}×", "no more", stored <= image_bytes)


def posts_among_many_calls() -> None:
    call = {"type": "toolUsed", "tool": "terminal"}
    habits: dict[str, Callable[[int], list[Record]]] = {
        "that share an id": lambda _: [call | {"actionId": "a", "status": status} for status in ("start", "success")],
        "left open": lambda number: [call | {"actionId": str(number), "status": "start"}],
        "left open with no id": lambda _: [call | {"status": "start"}],
    }
    with running_server(RUNREEL_UPKEEP="false") as server:

        def post(session: str, events: list[Record]) -> None:
            server.api.post("/api/events", json={"sessionId": session, "events": events}).raise_for_status()

        for name, events_of in habits.items():
            times = []
            for size in (500, 5000):
                post(session := f"{name} {size}", [event for number in range(size) for event in events_of(number)])
                later = [[*events_of(size + number), call | {"status": "success"}] for number in range(21)]
                times.append(statistics.median(timed(partial(post, session, each)) for each in later) * 1000)
            figure = f"{times[0]:.0f} → {times[1]:.0f} ms"
            report(f"A post after 500 and 5,000 calls {name}", figure, "within 1.5×", times[1] <= times[0] * 1.5)


if __name__ == "__main__":
    posts_among_many_calls()
    typical_session()
    growth()
