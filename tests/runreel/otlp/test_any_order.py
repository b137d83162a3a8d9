"""However a run's spans are shuffled, split and repeated, its sessions are the same."""

import gzip
import json
import random

import pytest

from events_app.ingest.traces import ingest_spans
from events_app.maintenance.rebuild import rebuild
from runreel.otlp import protobuf
from runreel.otlp.spans import Span, spans_in
from tests.people import Person
from tests.running import SAMPLES
from tests.runreel.otlp import runs
from tests.runreel.otlp.spans import document

CASES = sorted(SAMPLES.glob("cases/*/*/case.json")) if SAMPLES else []
TRACED = {case.parent.name: case for case in CASES if "otlp" in json.loads(case.read_bytes())["send"][0]}
# The order of arrival, and what only the first span to arrive states.
INCIDENTAL = ("seq", "sessionId", "resource")


def spans_of_case(case):
    for path in sorted(case.parent.glob(json.loads(case.read_bytes())["send"][0]["otlp"])):
        body = gzip.decompress(path.read_bytes()) if path.suffix == ".gz" else path.read_bytes()
        yield from protobuf.spans_in(body) if ".pb" in path.suffixes else spans_in(json.loads(body))


def replays(person):
    found = {}
    for listed in person.read("/api/sessions")["sessions"]:
        events = [{k: v for k, v in e.items() if k not in INCIDENTAL} for e in person.events(listed["id"], whole=True)]
        is_unseen = [event["type"] in ("span", "warning") for event in events]
        found[listed["externalId"]] = {
            **{name: listed[name] for name in ("status", "title", "stats")},
            "played": [event for event, unseen in zip(events, is_unseen, strict=True) if not unseen],
            "others": {event["id"]: event for event, unseen in zip(events, is_unseen, strict=True) if unseen},
            "steps": sorted((step["tool"], step["status"]) for step in person.steps(listed["id"])),
            "resumed": person.read(f"/api/session/{listed['id']}/messages")["messages"],
        }
    return found


def orders(spans, shuffles):
    """Each is a list of requests."""
    as_they_end = sorted(spans, key=lambda span: span.end_ns)
    yield [[span] for span in as_they_end]
    for seed in range(shuffles):
        chance = random.Random(seed)
        shuffled, requests = chance.sample(spans, len(spans)) + chance.sample(spans, len(spans) // 3), []
        while shuffled:
            size = chance.randint(1, max(1, len(spans) // 4))
            requests, shuffled = [*requests, shuffled[:size]], shuffled[size:]
        yield requests


def check_every_order(spans, shuffles):
    spans = [span for span in spans if isinstance(span, Span)]
    at_once = Person("at-once", "at-once")
    assert ingest_spans(at_once.project, at_once.user, spans) == []
    expected = replays(at_once)
    assert expected
    for number, requests in enumerate(orders(spans, shuffles)):
        person = Person(f"order-{number}", f"order-{number}")
        for request in requests:
            assert ingest_spans(person.project, person.user, request) == []
        assert replays(person) == expected, f"order {number}"
    for session in person.project.sessions.all():
        rebuild(session)
    assert replays(person) == expected


@pytest.mark.parametrize("run", runs.ALL, ids=lambda run: run.__name__)
@pytest.mark.slow
def test_our_own_runs(db, run):
    check_every_order(spans_in(document(*run())), shuffles=2)


@pytest.mark.skipif(not TRACED, reason="TEST_SAMPLES_DIR does not name a folder with real frameworks' traces")
@pytest.mark.parametrize("name", TRACED or [None])
@pytest.mark.exhaustive
def test_real_frameworks_and_reported_traces(db, name):
    check_every_order(spans_of_case(TRACED[name]), shuffles=1)
