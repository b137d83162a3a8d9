"""The player on one long session: `python -m benchmarks.player [EVENTS]`."""

import random
import shutil
import statistics
import sys
from collections.abc import Iterator
from functools import partial
from itertools import islice

from playwright.sync_api import Page, sync_playwright

from benchmarks.harness import percentile, real_text, report, running_server
from runreel.schema.values import Record
from tests.browser.watching import log_in, output, say, tool
from tests.running import eventually

EVENTS = 100_000
SEEKS = 100

_WHEN_DRAWN = """new Promise(done => {
    const stage = document.querySelector("#stage");
    const isDrawn = () => stage.dataset.seq && stage.ariaBusy === "false";
    const check = () => isDrawn() && requestAnimationFrame(() => done(performance.now()));
    new MutationObserver(check).observe(stage, {attributeFilter: ["aria-busy"]});
})"""
_WHEN_SHOWN = """selector => new Promise(done => {
    const check = () => document.querySelector(selector) && requestAnimationFrame(() => done(performance.now()));
    new MutationObserver(check).observe(document, {childList: true, subtree: true});
})"""
_SEEK = f"""async value => {{
    const slider = document.querySelector("#scrubber input");
    const [start, drawn] = [performance.now(), {_WHEN_DRAWN}];
    slider.value = value;
    slider.dispatchEvent(new Event("input"));
    return await drawn - start;
}}"""


def agent_run(chooser: random.Random) -> Iterator[Record]:
    """Turns of ten events: thinking, a command with streamed output, an edit and a reply."""
    for turn in range(10**9):
        run, edit, text = f"run-{turn}", f"edit-{turn}", real_text(chooser)
        yield say(real_text(chooser, 200), "user") if turn % 20 == 0 else {"type": "explanation", "content": text[:400]}
        yield tool("Bash", "start", actionId=run, arguments={"command": f"pytest tests/test_{turn}.py"})
        yield from (output(real_text(chooser), run) for _ in range(4))
        yield tool("Bash", "error" if turn % 25 == 0 else "success", actionId=run)
        change = {
            "file_path": f"src/module_{turn % 30}.py",
            "old_string": text,
            "new_string": text.replace("self", "this"),
        }
        yield tool("Edit", "start", actionId=edit, arguments=change)
        yield tool("Edit", actionId=edit, result="Edited.")
        yield say(real_text(chooser, 300))


def measure(page: Page, chooser: random.Random, most_seconds: float) -> None:
    page.add_init_script(f'addEventListener("DOMContentLoaded", () => window.drawn = {_WHEN_DRAWN})')
    loads = []
    for _ in range(5):
        page.goto("/session/long")
        loads.append(page.evaluate("window.drawn"))
        # The findings are fetched after the first draw, and would otherwise slow the next visit.
        page.wait_for_selector("#notes")
    seeks, nodes = [], []
    for _ in range(SEEKS):
        seeks.append(page.evaluate(_SEEK, chooser.randrange(10_000)))
        nodes.append(page.evaluate("document.querySelectorAll('*').length"))
    usage = page.context.new_cdp_session(page).send("Runtime.getHeapUsage")
    heap = (usage["totalSize"] + usage["backingStorageSize"]) / 2**20
    load, seek = statistics.median(loads), percentile(seeks, 95)
    usable = f"{load:.0f} ms ({loads[0]:.0f} ms)"
    report("Player usable, median of 5 (first visit)", usable, f"under {most_seconds} s", load < most_seconds * 1000)
    report("Seek, p95 (median)", f"{seek:.0f} ms ({statistics.median(seeks):.0f} ms)", "under 150 ms", seek < 150)
    report("DOM elements, most", str(max(nodes)), "under 3,000", max(nodes) < 3000)
    report("Browser heap, typed arrays included", f"{heap:.0f} MB", "under 200 MB", heap < 200)


def measure_overview(page: Page) -> None:
    """From the start of the visit. The server keeps what it has worked out, so the first visit is the slow one."""
    page.add_init_script(f'window.shown = [".outline .turn", ".changed-files"].map({_WHEN_SHOWN})')
    visits = []
    for _ in range(5):
        page.goto("/session/long?overview=1")
        visits.append(page.evaluate("Promise.all(window.shown)"))
        page.wait_for_selector("#notes")
    for name, times in zip(("Overview shown", "Its changes too"), zip(*visits, strict=True), strict=True):
        for visit, ms in (("first visit", times[0]), ("median of the next 4", statistics.median(times[1:]))):
            report(f"{name}, {visit}", f"{ms:.0f} ms", "under 1 s", ms < 1000)


def main(count: int = EVENTS) -> None:
    chooser = random.Random(1)
    with running_server() as server, sync_playwright() as playwright:
        events = islice(enumerate(agent_run(chooser)), count)
        while batch := [
            {"sessionId": "long", "timestamp": 1.75e12 + n * 400, **event} for n, event in islice(events, 2000)
        ]:
            server.api.post("/api/events", json=batch).raise_for_status()
        server.wait_until_indexed()
        eventually(lambda: server.sql("SELECT count(*) FROM events_app_packedstretch") == count // 10_000, 900)
        browser = playwright.chromium.launch(executable_path=shutil.which("chromium"))
        for work in (partial(measure, chooser=chooser, most_seconds=1 if count <= EVENTS else 1.5), measure_overview):
            with browser.new_page(base_url=server.url) as page:
                log_in(page)
                work(page)


if __name__ == "__main__":
    main(*map(int, sys.argv[1:]))
