"""The terminal, the API and search answer one question alike."""

import json

import pytest
from click.testing import CliRunner

from events_app.insight import review
from events_app.maintenance import rebuild
from runreel import filter_events
from runreel.cli import main
from runreel.schema.timestamps import now_ms
from tests.people import tool


def record_both_ways(creator, tmp_path, events):
    events = [{"sessionId": "run", "timestamp": now_ms(), **event} for event in events]
    creator.record(*events)
    rebuild.catch_up()
    log = tmp_path / "run.jsonl"
    log.write_text("\n".join(map(json.dumps, events)))
    return log


@pytest.mark.parametrize(
    ("durations", "p50", "p95"),
    [([100, 9000], 100, 9000), ([100, 400, 1600, 6400], 400, 6400), ([100] * 19 + [9000], 100, 100)],
)
def test_percentiles_are_by_nearest_rank(creator, tmp_path, durations, p50, p95):
    steps = [tool("success", str(number), durationMs=ms) for number, ms in enumerate(durations)]
    log = record_both_ways(creator, tmp_path, steps)
    review.catch_up(everything=True)

    [of_file] = json.loads(CliRunner().invoke(main, ["stats", str(log), "--json"]).stdout)["tools"]
    [of_server] = creator.read("/api/stats")["tools"]

    assert (of_file["p50Ms"], of_file["p95Ms"]) == (p50, p95)
    assert (of_server["p50Ms"], of_server["p95Ms"]) == pytest.approx((p50, p95), rel=0.05)


@pytest.mark.parametrize(
    ("wanted", "seqs"),
    [("other", [2, 3]), ("OTHER", [2, 3]), ("Terminal", [1]), ("bash", [1]), ("LOOKUP", [2]), ("browser", [])],
)
def test_a_tool_filter_selects_the_same_steps(creator, tmp_path, wanted, seqs):
    log = record_both_ways(creator, tmp_path, [tool("success", name, name) for name in ("Bash", "lookup", "other")])
    names = ["Bash", "lookup", "other"]

    assert [names.index(line["actionId"]) + 1 for line in filter_events(log, tool=wanted)] == seqs
    assert [step["seq"] for step in creator.steps(tool=wanted)] == seqs
    assert sorted(hit["seq"] for hit in creator.read("/api/search", tool=wanted)["results"]) == seqs


def test_a_repeated_line_does_not_hide_a_gap(creator, tmp_path):
    lines = [{"run": "run", "seq": seq, "ts": 1000 + seq, "type": "chat", "content": "x"} for seq in (1, 1, 3)]
    log = tmp_path / "run.jsonl"
    log.write_text("\n".join(map(json.dumps, lines)))
    creator.send("POST", "/api/events", lines)

    [finding] = creator.read("/api/session/run/findings")["findings"]

    assert finding["message"] == "Events missing from the recording: 1"
    assert finding["message"] in CliRunner().invoke(main, ["show", str(log)]).stdout
