import gzip
import json
import random
import uuid

import pytest
from django.db import connection
from django.test.utils import CaptureQueriesContext

from events_app.models import Event, ModelMessage
from tests.people import chat, chunk, tool

T = 1_712_200_000_000
ONE = {"sessionId": "run", "type": "chat", "content": "hello"}
LINE = json.dumps(ONE).encode()


def post(person, body, **options):
    return person.send("POST", "/api/events", body, **options)


@pytest.mark.parametrize(
    ("body", "options", "count"),
    [
        (ONE, {}, 1),
        ([ONE, ONE], {}, 2),
        ({"events": [ONE, ONE]}, {}, 2),
        (b"\xef\xbb\xbf" + LINE + b"\r\n\r\n" + LINE, {"content_type": "application/x-ndjson"}, 2),
        (gzip.compress(LINE, mtime=0), {"headers": {"Content-Encoding": "gzip"}}, 1),
    ],
)
def test_each_form_of_body_is_accepted(creator, body, options, count):
    reply = post(creator, body, **options).json()
    assert (reply["accepted"], reply["sessions"][0]["lastSeq"]) == (count, count)
    assert [event["content"] for event in creator.events()] == ["hello"] * count


@pytest.mark.parametrize(
    ("bad", "named"),
    [
        ({"type": "chat"}, "`sessionId`"),
        (ONE | {"sessionId": "x" * 129}, "`sessionId`"),
        (ONE | {"type": ["chat"]}, "`type`"),
        (ONE | {"timestamp": "yesterday"}, "`timestamp`"),
        (ONE | {"timestamp": 1e30}, "`timestamp`"),
        (7, "JSON object"),
    ],
)
def test_a_bad_event_is_named_and_its_neighbours_survive(creator, bad, named):
    reply = post(creator, [ONE, bad, ONE]).json()
    assert (reply["accepted"], [item["index"] for item in reply["rejected"]]) == (2, [1])
    assert named in reply["rejected"][0]["error"]["message"]
    assert post(creator, [bad]).status_code == 400


@pytest.mark.parametrize(
    ("sent", "stored"),
    [
        (r'"a\u0000b"', "a␀b"),
        (r'{"a\u0000": 1}', {"a␀": 1}),
        (r'"half \ud83d"', "half \ufffd"),
        (r'"typed \\u0000"', "typed \\u0000"),
        ('"a\u2028b"', "a\u2028b"),
        ("[NaN, Infinity, -Infinity, 1e999]", ["NaN", "Infinity", "-Infinity", "Infinity"]),
        ("[9007199254740993, 123456789012345678901234567890]", [9007199254740993, 123456789012345678901234567890]),
    ],
)
def test_awkward_values_come_back_as_strict_json(creator, sent, stored):
    post(creator, '{"sessionId": "run", "type": "novel", "value": ' + sent + "}")
    reply = json.loads(creator.get("/api/session/run/replay").content, parse_constant=pytest.fail)
    assert reply["events"][0]["value"] == stored


def test_nul_in_a_title_an_id_or_a_query_is_replaced_alike(creator):
    creator.send("POST", "/api/sessions", {"sessionId": "a\0b", "title": "x\0y"})
    assert creator.read("/api/session/a%00b")["title"] == "x␀y"
    assert len(creator.read("/api/sessions", q="x\0y")["sessions"]) == 1


def test_a_large_integer_is_exact_on_the_page_and_in_the_export(creator):
    creator.record(tool("success", name="lookup", arguments={"id": 9007199254740993}))
    for route in ("player/panel?at=1", "player/raw?at=1", "export?format=html"):
        assert b"9007199254740993" in creator.get(f"/api/session/run/{route}").getvalue()


@pytest.mark.parametrize("arguments", ["plain words", ["plain words"], '{"command": "plain words', None])
def test_arguments_of_any_shape_are_shown(creator, arguments):
    creator.record(tool("error", name="lookup", arguments=arguments, result="it failed"))
    panel = creator.read("/api/session/run/player/panel", at=1)["html"]
    assert "it failed" in panel
    assert ("plain words" in panel) == (arguments is not None)


@pytest.mark.parametrize("sent", [T, T // 1000, str(T), "2024-04-04T03:06:40Z", "2024-04-04 11:06:40+08:00"])
def test_times_come_back_as_milliseconds(creator, sent):
    creator.record(chat("hello", timestamp=sent))
    assert creator.events()[0]["timestamp"] == T


def test_a_uuid_names_the_session_unless_it_is_taken(creator, outsider):
    name = str(uuid.uuid4())
    assert creator.record(chat("ours"), session=name) == name
    assert outsider.record(chat("theirs"), session=name) != name
    assert [event["content"] for event in outsider.events(name)] == ["theirs"]


def test_the_run_log_dialect_is_translated(creator):
    lines = [
        {"type": "run_started", "task": "Count", "ts": "23:59:58"},
        {"type": "llm_call", "step": 1, "model": "gpt-4o", "ts": "23:59:59"},
        {
            "type": "llm_response",
            "step": 1,
            "usage": {"prompt_tokens": 1000, "completion_tokens": 100},
            "ts": "00:00:01",
        },
        {"type": "tool_call", "tool": "shell", "args": {"cmd": "wc"}, "ts": "00:00:02"},
        {"type": "tool_result", "tool": "shell", "ok": False, "ms": 40, "ts": "00:00:03"},
    ]
    numbered = [{"run": "run", "seq": seq, **line} for seq, line in enumerate(lines, 1)]
    post(creator, [*numbered, {"run": "run", "seq": 8, "type": "run_error", "ts": "00:00:04"}])
    session = creator.read("/api/session/run")
    assert [session[name] for name in ("title", "status", "durationMs", "missingEvents")] == ["Count", "error", 6000, 2]
    assert list(session["stats"].values()) == [6, 1, 1, 1, 1000, 100, 0.0035, False]
    assert [(step["toolName"], step["durationMs"]) for step in creator.steps()] == [("shell", 40)]
    assert post(creator, numbered).json()["duplicates"] == 5


def test_a_revision_with_a_number_of_its_own_leaves_no_gap(creator):
    numbered = [(1, "m", "draft"), (1, "m", "better"), (2, "m", "final"), (3, "n", "next")]
    post(creator, [{"run": "run", "seq": seq, **chat(text, id=name)} for seq, name, text in numbered])
    assert creator.read("/api/session/run")["missingEvents"] == 0


def test_a_repeat_is_dropped_and_a_revision_is_kept(creator):
    batch = [{"sessionId": "run", **event} for event in (chat("draft", id="m"), tool("error", id="t"))]
    post(creator, batch)
    assert post(creator, batch).json()["duplicates"] == 2
    creator.record(chat("final", id="m"), tool("success", id="t"))
    assert [event["id"] for event in creator.events()] == ["m", "t", "m", "t"]
    assert [step["status"] for step in creator.steps()] == ["success"]
    assert list(creator.read("/api/session/run")["stats"].values())[:3] == [4, 1, 0]


def test_events_of_one_millisecond_keep_one_order_across_pages(creator):
    creator.record(*(chat(str(number), timestamp=T) for number in range(100)), chat("early", timestamp=T - 1))
    seqs, url = [], "/api/session/run/replay?limit=7"
    while url:
        page = creator.read(url)
        seqs, url = seqs + [event["seq"] for event in page["events"]], page["next"]
        assert page["hasMore"] == bool(url)
    assert seqs == [101, *range(1, 101)] == creator.read("/api/session/run/player/index")["index"]["seq"]


def test_a_range_runs_from_the_first_revision_to_the_last(creator):
    creator.record(*(chat(str(at), id=name, timestamp=T + at) for at, name in enumerate("abcbcd")), tool("start"))
    assert [event["content"] for event in creator.events(startEventId="b", endEventId="c")] == list("1234")
    assert [event["seq"] for event in creator.events(type="toolUsed")] == [7]
    assert creator.get("/api/session/run/replay?startEventId=z").status_code == 404
    assert "`limit`" in creator.get("/api/session/run/replay?limit=5001").json()["error"]["message"]


@pytest.mark.parametrize(
    ("query", "numbers"),
    [
        ({}, [1, 2, 3, 4]),
        ({"failed": "true"}, [2]),
        ({"failed": "true", "context": 1}, [1, 2, 3]),
        ({"tool": "bash"}, [1]),
        ({"tool": "text_editor"}, [2]),
        ({"minMs": 500}, [3]),
        ({"limit": 2, "offset": 2}, [3, 4]),
    ],
)
def test_steps_are_filtered(creator, query, numbers):
    creator.record(
        tool("success", "1", "Bash"),
        tool("error", "2", "Edit"),
        tool("success", "3", "x", durationMs="900"),
        tool("start"),
    )
    assert [step["number"] for step in creator.steps(**query)] == numbers


def test_calls_without_ids_pair_with_the_oldest_of_their_tool(creator):
    for status, name, value in [
        ("start", "x", 1),
        ("start", "y", 2),
        ("start", "x", 3),
        ("success", "y", 2),
        ("error", "x", 1),
    ]:
        creator.record(tool(status, None, name, **{"arguments" if status == "start" else "result": value}))
    found = [(step["arguments"], step["result"], step["status"]) for step in creator.steps()]
    assert found == [(1, 1, "error"), (2, 2, "success"), (3, None, "running")]


def test_a_late_result_joins_the_call_of_its_own_time_when_ids_repeat(creator):
    creator.record(tool("start", timestamp=T), tool("start", timestamp=T + 50))
    creator.record(tool("error", timestamp=T + 10), tool("success", timestamp=T + 80))
    assert [(step["status"], step["durationMs"]) for step in creator.steps()] == [("error", 10), ("success", 30)]


def made_up_run(rng):
    timed = [(0, chat("First")), (5, chat("Second")), (10**6, {"type": "statusUpdate", "agentStatus": "stopped"})]
    for number in range(8):
        name, action = rng.choice(["Bash", "Edit", "lookup"]), f"call-{number}"
        usage = {"inputTokens": rng.randrange(9000), "outputTokens": rng.randrange(900)}
        model = {"type": "llmCall", "callId": action, "model": "gpt-4o"}
        step = [
            tool("start", action, name, arguments={"n": number}),
            tool("streaming", action, name),
            chunk("x", action),
        ]
        step.append(tool(rng.choice(["success", "error"]), action, rng.choice([name, None]), result=number))
        for parts in (
            step[: rng.choice([1, 4, 4])],
            [model | {"status": "start"}, model | {"status": "success", "usage": usage}],
        ):
            timed += zip(sorted(rng.sample(range(10, 10**6), len(parts))), parts, strict=True)
    return [
        event | {"id": str(n), "timestamp": T + at} for n, (at, event) in enumerate(sorted(timed, key=lambda x: x[0]))
    ]


@pytest.mark.parametrize("seed", range(12))
def test_batching_order_and_repeats_change_no_step_or_total(creator, seed):
    rng = random.Random(seed)
    events = made_up_run(rng)
    creator.record(*events, session="tidy")
    waiting = rng.sample(events + events[::5], len(events + events[::5]))
    while waiting:
        size = rng.randint(1, 12)
        creator.record(*waiting[:size], session="untidy")
        del waiting[:size]

    def outcome(name):
        session = creator.read(f"/api/session/{name}")
        steps = [step | {"seq": 0, "endSeq": 0} for step in creator.steps(name)]
        return steps, {field: session[field] for field in ("title", "status", "durationMs")} | session["stats"]

    steps, totals = outcome("tidy")
    assert len(steps) == 8
    assert outcome("untidy") == (steps, pytest.approx(totals, abs=2e-6))


def test_usage_that_is_repeated_is_counted_once(creator):
    usage = {"input_tokens": 10, "cache_read_input_tokens": 90, "output_tokens": 1}
    for output in (1, 7):
        creator.record({"type": "llmCall", "id": "m", "status": "success", "usage": usage | {"output_tokens": output}})
    assert list(creator.read("/api/session/run")["stats"].values())[3:] == [1, 100, 7, None, True]


def test_a_batch_costs_the_same_queries_whatever_its_size(creator):
    def queries(size):
        calls = [{"type": "llmCall", "callId": f"{size}-{n}", "messages": [size, n]} for n in range(size)]
        steps = [tool(status, f"{size}-{n}") for n in range(size) for status in ("start", "success")]
        with CaptureQueriesContext(connection) as captured:
            creator.record(*calls, *steps, *[chunk("x")] * size)
        return len(captured)

    queries(1)
    assert queries(2) == queries(300)


def test_model_inputs_are_stored_once_and_returned_whole(creator):
    history = [{"role": "user", "content": f"{number} " + "word " * 100} for number in range(60)]
    for end in range(0, 60, 10):
        creator.record(*({"type": "llmCall", "messages": history[: end + n]} for n in range(1, 11)))
    stored = [*Event.objects.values_list("payload"), *ModelMessage.objects.values_list("body")]
    assert len(json.dumps(stored)) < 1.5 * len(json.dumps(history))
    assert [event["messages"] for event in creator.events()] == [history[:n] for n in range(1, 61)]


@pytest.mark.parametrize(
    "result",
    ["line of text\n" * 80_000 + "needle", [*(f"row {n}" for n in range(70_000)), "needle"]],
    ids=["text", "list"],
)
def test_a_long_value_leaves_pages_small_and_can_be_had_whole(creator, result):
    creator.record(tool("success", result=result))
    assert len(creator.get("/api/session/run/replay").content) < 20_000
    assert creator.read("/api/session/run/events/1")["result"] == result == creator.events(whole=True)[0]["result"]
    assert creator.read("/api/session/run/player/find", q="NEEDLE") == [1]


def test_find_reads_through_escapes_and_colours(creator):
    creator.record(
        chat("查询北京天气"), tool("start", arguments=json.dumps({"q": "查询北京天气"})), chunk("\x1b[1mFAIL\x1b[0mED")
    )
    assert creator.read("/api/session/run/player/find", q="北京") == [1, 2]
    assert creator.read("/api/session/run/player/find", q="failed") == [3]


@pytest.mark.parametrize(
    ("setting", "limit", "route", "body", "named"),
    [
        ("RUNREEL_MAX_REQUEST_BYTES", 100, "events", [ONE] * 3, None),
        ("RUNREEL_MAX_EVENTS_PER_REQUEST", 2, "events", [ONE] * 3, None),
        ("RUNREEL_MAX_EVENTS_PER_REQUEST", 2, "events", b"\n".join([LINE] * 3), None),
        ("RUNREEL_MAX_EVENT_BYTES", 100, "events", ONE | {"content": "x" * 100}, None),
        ("RUNREEL_MAX_JSON_DEPTH", 3, "events", ONE | {"content": [[[1]]]}, "limit of 3 levels"),
        ("RUNREEL_MAX_JSON_DEPTH", 100, "events", b"[" * 100_000, "depth limit"),
        ("RUNREEL_MAX_FILE_BYTES", 100, "import", [ONE] * 3, None),
    ],
    ids=["request", "count", "lines", "event", "depth", "parser", "file"],
)
def test_a_limit_is_named_and_nothing_is_stored(creator, settings, setting, limit, route, body, named):
    setattr(settings, setting, limit)
    response = creator.send("POST", f"/api/{route}", body)
    assert response.status_code == 413
    assert (named or setting) in response.json()["error"]["message"]
    assert creator.read("/api/sessions")["sessions"] == []
