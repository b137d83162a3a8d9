import json

import pytest
from django.db import connection
from django.test.utils import CaptureQueriesContext

from events_app.insight import review
from events_app.models import ToolDay
from events_app.search import index
from runreel.schema.timestamps import DAY_MS, now_ms
from sessions_app import retention
from sessions_app.models import Session
from tests.people import chat, chunk, tool

STOP = {"type": "statusUpdate", "agentStatus": "stopped"}


def step(name, arguments=1, result="ok", status="success", **fields):
    return tool(status, None, name, arguments={"n": arguments}, result=result, **fields)


def findings(person):
    return [(finding["kind"], finding["step"]) for finding in person.read("/api/session/run/findings")["findings"]]


def settle():
    while review.catch_up(everything=True) or index.catch_up():
        pass


@pytest.mark.parametrize(
    ("steps", "expected"),
    [
        ([step("poll", result=f"{n}%") for n in range(6)], []),
        ([step("poll")] * 2, []),
        ([step("read", 0), *[step("poll")] * 4], [("loop", 2)]),
        ([step("edit"), step("test"), step("undo")] * 3, [("loop", 1)]),
        ([step("read", n) for n in range(6)], []),
        ([event for n in range(3) for event in (tool("start", n), chunk(f"{n} left", n), tool("success", n))], []),
        ([step("get", n, durationMs=ms) for n, ms in enumerate([900, 1000, 30_000, 1100])], [("slow", 3)]),
        ([step("build", n, durationMs=30_000) for n in range(4)], []),
        ([step("get", status="error")], [("failure", 1)]),
        ([tool("start")], []),
        ([tool("start"), STOP], [("unanswered", 1)]),
        ([chat("a", seq=1), chat("b", seq=4)], [("gap", None)]),
    ],
)
def test_findings(creator, steps, expected):
    creator.record(*steps)
    assert findings(creator) == expected
    settle()
    assert creator.read("/api/session/run")["findings"] == {kind: 1 for kind, _ in expected}


def test_findings_are_translated_on_pages_and_stay_english_in_the_api(creator):
    timed = [step("get", n, durationMs=ms) for n, ms in enumerate([900, 1000, 30_000])]
    others = [step("100%s", status="error"), step("build", durationMs=180_000), tool("start", name="wait")]
    creator.record(*[step("poll")] * 3, *timed, *others, chat("a", seq=1), chat("b", seq=4), STOP)
    creator.defaults["HTTP_ACCEPT_LANGUAGE"] = "zh-CN"
    wordings = {
        "poll repeated 3 times with the same result": "poll 重复了 3 次",
        "get took 30.0 s, against a usual 1.0 s": "get 耗时 30.0 s",
        "100%s failed": "100%s 失败",
        "build took 3:00": "build 耗时 3:00",
        "wait never returned": "wait 一直没有返回",
        "Events missing from the recording: 2": "录制中缺失 2 个事件",
    }
    assert [finding["message"] for finding in creator.read("/api/session/run/findings")["findings"]] == [*wordings]
    listed = creator.read("/api/session/run/player/notes", list=1)["html"]
    assert [wording for wording in wordings.values() if wording not in listed] == []


def test_the_players_marks_are_kept_until_the_run_changes(creator):
    def marks():
        with CaptureQueriesContext(connection) as queries:
            count = creator.read("/api/session/run/player/notes")["count"]
        return count, any("events_app_step" in query["sql"] for query in queries)

    creator.record(step("build", status="error"), tool("start", name="wait"))
    assert [marks(), marks()] == [(1, True), (1, False)]
    Session.objects.update(status="stopped")
    assert marks() == (2, True)
    creator.record(step("test", status="error"), STOP)
    creator.read("/api/session/run/player/overview")
    assert marks() == (3, False)


def test_a_silent_run_goes_stale_until_it_speaks(creator, outsider, settings):
    session = creator.record(chat("go"), tool("start"))
    settings.RUNREEL_STALE_AFTER_SECONDS = 0
    retention.mark_stale()
    assert findings(creator) == [("unanswered", 1), ("stale", None)]
    assert creator.browser.get(f"/session/{session}/findings/unanswered").url == f"/session/{session}?seq=2"
    assert outsider.browser.get(f"/session/{session}/findings/unanswered").status_code == 404
    creator.record(tool("success"))
    assert findings(creator) == []


def test_cost_uses_cache_prices_and_is_unknown_for_an_unknown_model(creator):
    usage = {"inputTokens": 100_000, "cacheReadTokens": 80_000, "outputTokens": 1000}
    creator.record({"type": "llmCall", "model": "home-made", "usage": usage})
    assert creator.read("/api/session/run")["stats"]["costUsd"] is None
    creator.record({"type": "llmCall", "model": "anthropic/claude-sonnet-4-20250514", "usage": usage})
    # 20,000 at $3, 80,000 at $0.30 and 1,000 at $15 a million.
    assert [call["costUsd"] for call in creator.read("/api/session/run/model-calls")["modelCalls"]] == [
        None,
        pytest.approx(0.099),
    ]
    assert creator.read("/api/stats")["projects"][0]["costUsd"] == pytest.approx(0.099)


def test_the_report_follows_sessions_as_they_grow_and_go(creator, teammate, outsider, anonymous):
    last_week = now_ms() - 8 * DAY_MS
    creator.record(*(step(name, n, timestamp=last_week) for name in ("grep", "read") for n in range(9)), session="old")
    for batch in (range(10), range(10, 20)):
        creator.record(
            *(step("grep", n, durationMs=(n + 1) * 100, status="error" if n < 5 else "success") for n in batch)
        )
        settle()
    creator.record(*(step("read", n) for n in range(12)))
    settle()
    report = teammate.read("/api/stats", days=7)
    grep, read = report["tools"]
    assert (grep["calls"], grep["failures"], grep["doubled"], read["doubled"]) == (20, 5, True, False)
    assert (grep["p50Ms"], grep["p95Ms"]) == (pytest.approx(1000, rel=0.05), pytest.approx(1900, rel=0.05))
    assert (report["totals"]["sessions"], report["totals"]["failureRate"], len(report["days"])) == (1, 5 / 32, 7)

    theirs = outsider.read("/api/stats", project="ours")
    assert (theirs["tools"], theirs["projects"], theirs["totals"]["sessions"]) == ([], [], 0)
    outsider.record(chat("theirs"))
    assert "grep" in teammate.browser.get("/admin/").text
    assert "grep" not in outsider.browser.get("/admin/?project=ours").text
    assert anonymous.get("/api/stats").status_code == 401
    creator.delete("/api/session/run")
    assert sorted(ToolDay.objects.values_list("name", "calls")) == [("grep", 9), ("read", 9)]


def test_runs_are_aligned_by_content(creator, teammate, outsider, anonymous):
    creator.record(step("ls"), step("read"), step("edit", 1), step("test"), session="a")
    creator.record(step("ls"), step("search"), step("read"), step("edit", 2), step("test", status="error"), session="b")
    reply = teammate.read("/api/compare", a="a", b="b")
    assert [pair["difference"] for pair in reply["pairs"]] == ["same", "onlyB", "same", "arguments", "result"]
    assert (reply["firstDifference"], reply["figures"]["failedToolCalls"]) == (1, {"a": 0, "b": 1, "change": 1})
    outsider.record(step("ls"), session="a")
    assert outsider.get("/api/compare?a=a&b=b").status_code == 404
    assert outsider.browser.get("/admin/sessions_app/session/compare/?a=a&b=b").status_code == 404
    assert anonymous.get("/api/compare?a=a&b=b").status_code == 401


def test_comments_are_masked_and_for_members_unless_a_link_includes_them(creator, teammate):
    creator.record(step("first"), step("second"))
    for seq, text in ((1, "Ask ann@mail.example.org"), (2, "It used password=hunter2hunter2")):
        assert teammate.send("POST", "/api/session/run/comments", {"seq": seq, "text": text}).status_code == 201
    assert "hunter2" not in json.dumps(creator.read("/api/session/run/comments"))
    plain = creator.share()
    assert plain.get("comments").json() == {"comments": []}
    assert "Ask" not in plain.get("player/panel", at=1).text + plain.get("player/notes", list=1).text
    clip = creator.add_link(includeComments=True, lastStep=1)
    assert [comment["text"] for comment in clip.get("comments").json()["comments"]] == ["Ask [REDACTED:email]"]
    creator.send("POST", "/api/session/run/scrub", {"text": "It used"})
    assert "It used" not in json.dumps(creator.read("/api/session/run/comments"))


def test_a_resumed_run_and_its_source_link_to_each_other(creator):
    first = creator.record(chat("First try"), step("ls"))
    second = creator.send("POST", "/api/sessions", {"continues": {"sessionId": "run", "seq": 2}}).json()["id"]
    assert f'href="/session/{first}?seq=2"' in creator.browser.get(f"/session/{second}").text
    assert f'href="/session/{second}"' in creator.browser.get(f"/session/{first}").text
    assert second not in creator.share().page().text


LISTS = ["/admin/", "/admin/sessions_app/session/", "/admin/sessions_app/session/search/?q=needle", "/explore?q=needle"]
LISTS += [
    "/admin/sharing_app/sharelink/",
    "/admin/sharing_app/sharingchange/",
    "/api/sessions",
    "/api/search?failed=true",
]


@pytest.mark.parametrize("url", LISTS)
def test_a_list_makes_as_many_queries_however_long_it_is(creator, committed, url):
    counts = []
    for names in ("ab", "cdefgh"):
        for name in names:
            creator.record(chat("needle"), step("ls", status="error"), session=name)
            with committed():
                creator.share(name, mode="public")
        settle()
        with CaptureQueriesContext(connection) as queries:
            assert "needle" in creator.browser.get(url).text
        counts.append(len(queries))
    assert (Session.objects.count(), counts[1]) == (8, counts[0])


@pytest.mark.slow
def test_the_weekly_report_is_markdown_in_which_names_stay_text(own_server, tmp_path):
    log = tmp_path / "run.jsonl"
    log.write_text(json.dumps({"run": "r", "seq": 1, "type": "tool_result", "tool": "a|<b>", "ok": False, "ms": 0}))
    server = own_server()
    server.run("import", log)
    assert r"| a\|\<b\> | 1 | 1 | 0 ms | 0 ms | 0 |" in server.run("stats", "--weekly").stdout
