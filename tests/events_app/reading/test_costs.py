"""What reading takes, in events, bytes and queries. The limits are made small, so that the sessions can be too."""

import gc
import json
import re
import weakref

import pytest
from django.db import connection
from django.test.utils import CaptureQueriesContext
from django.utils import translation

from events_app.api.frames import next_frame
from events_app.api.reading import Events
from events_app.reading import deltas, paging, replay, rows
from events_app.storage import log, long_rows, message_pool
from runreel.analysis import rows as gathering
from sessions_app.models import Session
from sharing_app.access import access_link, replay_of
from tests.people import chat, chunk, tool

PAGE = 100_000
EXPORTS = [f"export?format={name}" for name in ("jsonl", "jsonl&compact=1", "zip", "atif", "otlp", "html")]
WHOLE_SESSION = [*EXPORTS, "player/find?q=nowhere", "messages", "player/resume?upto=99999"]


def fetch(reader, route):
    if hasattr(reader, "browser"):
        response = reader.get(f"/api/session/run/{route}")
    else:
        path, _, query = route.partition("?")
        response = reader.get(path, **dict(pair.split("=") for pair in query.split("&") if pair))
    assert response.status_code == 200, route
    return response.getvalue()


def delta(content="", **fields):
    return {"type": "chatDelta", "targetEventId": "m", "delta": {"content": content}, **fields}


def thinking(thought):
    return delta() | {"delta": {"content": "", "thought": thought}}


@pytest.fixture
def decoded(monkeypatch):
    """The seq of each event whose payload is read."""
    seqs, decode = [], log._decoded
    monkeypatch.setattr(log, "_decoded", lambda row, name: seqs.append(row[0]) or decode(row, name))
    return seqs


@pytest.fixture
def page_sizes(monkeypatch):
    """The bytes of each set of events, or of messages, that is held at once."""
    sizes, project, bodies_of = [], replay.Replay._projected, message_pool.bodies_of

    def noted(found):
        sizes.append(len(json.dumps(found)))
        return found

    monkeypatch.setattr(replay, "_PAGE_BYTES", PAGE)
    monkeypatch.setattr(paging, "REPLY_BYTES", PAGE)
    monkeypatch.setattr(replay.Replay, "_projected", lambda *arguments: noted(project(*arguments)))
    monkeypatch.setattr(message_pool, "bodies_of", lambda *arguments: noted(bodies_of(*arguments)))
    return sizes


def test_no_route_holds_more_than_a_page_of_large_events(creator, page_sizes):
    events = [tool("start", "sub", "Task"), tool("start", "flood")]
    for number in range(10):
        long, inline = f"{number} " + "." * 40_000, "." * 30_000
        events += [
            tool("error", f"a{number}", "lookup", arguments={"q": inline}, parentActionId="sub"),
            tool("streaming", "flood", result=long),
            chunk(long, "flood"),
            chat(long),
            {"type": "canvasImage", "uid": "u", "note": inline},
            {"type": "llmCall", "messages": [{"role": "user", "content": long}]},
        ]
    creator.record(*events, tool("success", "sub", "Task"))
    flood, last = creator.read("/api/session/run/player/index")["index"]["row"][1], len(events) + 1
    routes = [*WHOLE_SESSION, "replay?whole=1", "steps", "findings", "canvas", "player/notes?list=1"]
    routes += [f"player/terminal?row={flood}", f"player/raw?at={last - 5}", f"player/panel?at={last}&whole=1"]
    routes += ["player/pieces?rows=" + ",".join(map(str, range(1, last)))]
    link = creator.share()
    for route in routes:
        for reader in (creator, link):
            page_sizes.clear()
            fetch(reader, route)
            assert max(page_sizes) < 2 * PAGE, route
    for page in ("/session/run?transcript=", f"/admin/sessions_app/session/{link.session}/events/"):
        assert creator.browser.get(page).status_code == 200
        assert max(page_sizes) < 2 * PAGE, page


@pytest.mark.parametrize(
    ("route", "name"),
    [("session/run/steps", "steps"), ("session/run/findings", "findings"), ("compare?a=run&b=run", "pairs")],
)
def test_a_list_of_large_items_comes_in_short_pages_with_none_lost(creator, page_sizes, route, name):
    creator.record(*(tool("error", f"a{n}", arguments={"q": str(n) * 30_000}) for n in range(10)))
    url, items = f"/api/{route}", []
    while url:
        response = creator.get(url)
        assert len(response.content) < PAGE + 1000
        url, items = response.json()["next"], items + response.json()[name]
    assert [item.get("a", item)["arguments"]["q"][0] for item in items] == list("0123456789")


def test_a_reply_is_freed_without_waiting_for_the_garbage_collector(creator, rf):
    creator.record({"type": "llmCall", "messages": [{"role": "user", "content": "Go"}]})
    gc.disable()
    try:
        response = Events.as_view()(rf.get("/", headers={"Authorization": f"Bearer {creator.key}"}), id="run").render()
        assert response.status_code == 200
        reference = weakref.ref(response)
        del response
        assert reference() is None
    finally:
        gc.enable()


def test_more_steps_take_no_more_queries_and_each_event_is_read_twice_at_most(creator, decoded):
    def queries(numbers):
        for n in numbers:
            edit = {"file_path": "a.py", "old_string": "a", "new_string": f"b{n}"}
            shell = [tool("start", f"t{n}"), chunk("one\n", f"t{n}"), chunk("two\n", f"t{n}"), tool("success", f"t{n}")]
            picture = {"type": "canvasImage", "uid": f"u{n}"}
            creator.record(*shell, tool("success", f"e{n}", "Edit", arguments=edit), picture, chat("Done"))
        link, counts = creator.share(hiddenStrings=["Heron"], includeComments=True), {}
        for route in WHOLE_SESSION:
            decoded.clear()
            with CaptureQueriesContext(connection) as captured:
                fetch(link, route)
            counts[route] = len(captured)
            # The HTML export also looks back from its editor and canvas panels.
            assert len(decoded) <= (numbers.stop * 7) * (3 if "html" in route else 2), route
        return counts

    assert queries(range(2)) == queries(range(2, 12))


@pytest.fixture
def short_limits(monkeypatch):
    monkeypatch.setattr(long_rows, "LONG_ROW", 10)
    monkeypatch.setattr(deltas, "_DELTAS_A_PAGE", 5)


@pytest.mark.parametrize(
    "first, last",
    [
        ([], []),
        ([thinking("hm " * 400)] * 40, []),
        ([], [thinking("an afterthought")]),
        ([], [delta("again ", rollback=True), delta("and again")]),
    ],
    ids=["plain", "thinking first", "thinking last", "rollback"],
)
def test_a_row_reads_only_the_deltas_that_it_shows(creator, short_limits, decoded, monkeypatch, first, last):
    events = [*first, *(delta(f"{n} " + "word " * 200) for n in range(100)), *last, delta("end")]
    creator.record(*events)
    route = f"player/pieces?rows=3,{len(events) - 1},{len(events)}"
    decoded.clear()
    abridged = fetch(creator, route)
    assert len(decoded) < 30
    monkeypatch.setattr(long_rows, "LONG_ROW", 1000)
    assert fetch(creator, route) == abridged


def test_a_late_revision_of_an_early_delta_shows_in_a_long_row(creator, short_limits):
    creator.record(*(delta("word " * 200, id=f"d{n}") for n in range(30)), delta("revised ", id="d0"))
    assert b"revised word" in fetch(creator, "player/pieces?rows=31")


def test_a_link_reads_only_the_near_part_of_a_long_stream_and_masks_across_pages(creator, short_limits, decoded):
    creator.record(*(chunk(text) for _ in range(100) for text in ("." * 500 + " Project He", "ron ")))
    link = creator.share(hiddenStrings=["Project Heron"])
    first = creator.events(limit=1)[0]["timestamp"]
    for seq in (101, 102):
        decoded.clear()
        [event] = link.get("replay", limit=1, cursor=f"{first}_{seq}").json()["events"]
        assert (event["seq"], "He" in event["content"], "ron" in event["content"]) == (seq, False, False)
        assert len(decoded) < 40


def test_a_call_of_many_updates_keeps_each_fields_last_value(creator):
    updates = [tool("streaming", description=f"{n}%") for n in range(100)]
    updates[50] |= {"arguments": {"command": "make"}}
    creator.record(
        tool("start", timestamp=10**12), *updates, tool("error", errorMsg="no"), tool("streaming", timestamp=10**12 + 1)
    )
    [step] = creator.steps()
    assert (step["arguments"], step["errorMsg"], step["status"]) == ({"command": "make"}, "no", "error")
    assert b"99%" in fetch(creator, "player/panel?at=102")
    assert len(json.loads(fetch(creator, "player/raw?at=102"))) == 103


@pytest.mark.parametrize("long_row", [10, 1000], ids=["many chunks", "long chunks"])
def test_a_huge_stream_is_exported_whole_and_resumed_by_its_end(creator, monkeypatch, long_row):
    monkeypatch.setattr(rows, "LONG_ROW", long_row)
    monkeypatch.setattr(gathering, "MOST_OUTPUT", 50)
    lines = [f'"{n}"\n' for n in range(100)]
    chunks = [chunk(line, id=f"c{n}") for n, line in enumerate(lines)]
    creator.record(
        chat("Go"), tool("start"), chunk("draft", id="c0"), *chunks[1:3], chunks[0], *chunks[3:], tool("success")
    )
    for form in ("atif", "otlp"):
        assert json.dumps("".join(lines)) in json.dumps(json.loads(fetch(creator, f"export?format={form}")))
    resumed = json.loads(fetch(creator, "messages"))
    assert resumed["messages"][-1]["content"] == "".join(lines[-10:])
    assert "Messages and results that are cut short: 1." in resumed["warnings"]


def test_a_huge_streamed_message_is_cut_at_a_mark(creator, monkeypatch):
    monkeypatch.setattr(gathering, "MOST_OUTPUT", 5)
    creator.record(chat("Go"), *(delta(f"{n} ") for n in range(20)))
    resumed = json.loads(fetch(creator, "messages"))
    assert resumed["messages"][-1]["content"] == "0 1 2 \n[…]\n19"
    assert resumed["warnings"][1:] == ["Messages and results that are cut short: 1."]


@pytest.mark.parametrize("form", ["openai", "anthropic"])
def test_a_long_resume_streams_as_it_reads_and_says_the_same(creator, decoded, monkeypatch, form):
    steps = ([chat(f"Step {n} " + "." * 20_000, "assistant"), tool("success", f"a{n}", result=n)] for n in range(60))
    creator.record(chat("Go"), tool("start", "slow"), *(each for step in steps for each in step), tool("error", "slow"))
    at_once = fetch(creator, f"messages?format={form}")
    monkeypatch.setattr(rows, "_EVENTS_A_QUERY", 7)
    monkeypatch.setattr(replay, "_EVENTS_A_PAGE", 7)
    decoded.clear()
    response = creator.get(f"/api/session/run/messages?format={form}")
    assert (response.streaming, len(decoded) < 70) == (True, True)
    assert response.getvalue() == at_once
    assert json.loads(at_once).keys() == {"messages", "warnings"}


def test_an_html_export_begins_at_once_and_no_reply_holds_state_between_pieces(creator, decoded):
    creator.record(*(tool("success", f"a{n}", "lookup", result=f"{n}" + "." * 30_000) for n in range(20)))
    decoded.clear()
    pieces = iter(creator.get("/api/session/run/export?format=html").streaming_content)
    assert (b"<html" in next(pieces), decoded) == (True, [])
    for route in (*EXPORTS, "messages"):
        response = creator.get(f"/api/session/run/{route}", headers={"Accept-Language": "zh-hans"})
        depth = len(connection.atomic_blocks)
        with translation.override("en"):
            for _ in response.streaming_content:
                assert (len(connection.atomic_blocks), translation.get_language()) == (depth, "en")


def test_a_clip_is_totalled_once_until_it_could_read_differently(creator, decoded):
    creator.record(*(tool("success", f"a{n}", toolName="heron_tool") for n in range(20)))
    link = creator.add_link(firstStep=2)

    def poll():
        opened = replay_of(access_link(link.session, link.query["key"]))
        return json.loads(next_frame(opened, Session.objects.get().last_seq, for_player=True).text), opened.steps()

    assert re.search(r"\b19 steps", poll()[0]["facts"])
    creator.record(tool("success", "later"))
    decoded.clear()
    assert (len(poll()[1]), decoded) == (19, [])
    creator.send("POST", "/api/session/run/scrub", {"text": "heron"})
    assert "heron" not in poll()[1][0].name
