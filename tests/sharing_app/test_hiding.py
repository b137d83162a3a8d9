"""A marker in every field of every kind of event, looked for in everything that a link can fetch."""

import itertools

import pytest
from django.test import Client

from events_app.api.frames import next_frame
from sharing_app import gallery
from sharing_app.access import access_link, replay_of
from tests.people import chat, chunk, digest_of, tool
from tests.sharing_app.markers import ANY, FLAGS, MARKER, Marked


def everything_behind(link, digests):
    """The text of each way out, and the blobs that are served."""
    index = link.get("player/index").json()["index"]
    every_seq = range(1, link.get("replay").json()["lastSeq"] + 1)
    # The export holds every panel, so a few are enough here.
    sampled = every_seq[::4]
    replay = replay_of(access_link(link.session, link.query.get("key", "")))
    blobs = {digest: link.get(f"blobs/{digest}") for digest in digests}
    responses = {
        "page": [link.page(), link.page(transcript="")],
        "json": [link.get("replay", whole=1), link.get("steps"), link.get("canvas")],
        "rows": [link.get("player/pieces", rows=",".join(map(str, every_seq)), panels=",".join(map(str, sampled[:8])))],
        "panels": [link.get(f"player/{part}", at=seq, whole=1) for part in ("panel", "raw") for seq in sampled],
        "terminal": [
            link.get("player/terminal", row=row)
            for row, kind in zip(index["row"], index["kind"], strict=True)
            if kind == "terminal"
        ],
        "export": [link.get("export", format=name) for name in ("html", "jsonl", "atif", "otlp")],
        "derived": [link.get(route, list=1) for route in ("messages", "findings", "model-calls", "player/notes")],
        "blobs": blobs.values(),
    }
    texts = {name: b"".join(each.getvalue() for each in group).decode("latin-1") for name, group in responses.items()}
    texts["frames"] = next_frame(replay, 0, False).text + next_frame(replay, 0, True).text
    return texts, {digest for digest, response in blobs.items() if response.status_code == 200}


def combinations():
    for count in range(len(FLAGS) + 1):
        marks = [] if count in (0, len(FLAGS)) else [pytest.mark.slow if count == 1 else pytest.mark.exhaustive]
        yield from (pytest.param("".join(flags), marks=marks) for flags in itertools.combinations(FLAGS, count))


@pytest.mark.parametrize("flags", list(combinations()))
def test_flags_hide_their_markers_everywhere_and_leave_the_rest(creator, flags):
    marked = Marked(creator)
    creator.send("POST", "/api/sessions", {"sessionId": "run", "tags": ["mark999z"], "metadata": {"a": "mark999z"}})
    creator.record(*marked.events())
    link = creator.share(mode="public", **{name: flag in flags for flag, name in FLAGS.items()})
    gallery.catch_up()
    shown = {marker for marker, hidden_by in marked.markers.items() if not set(hidden_by) & set(flags)}

    texts, served = everything_behind(link, marked.blobs)

    assert {name: set(MARKER.findall(text)) - shown for name, text in texts.items()} == {name: set() for name in texts}
    assert set(MARKER.findall(texts["json"] + texts["blobs"])) == shown
    assert all("mark003z" in texts[name] for name in ("page", "rows", "export", "frames"))
    assert served == {digest for digest, hidden_by in marked.blobs.items() if not set(hidden_by) & set(flags)}
    assert not any(digest in text for digest in marked.blobs.keys() - served for text in texts.values())
    assert set(MARKER.findall(" ".join(gallery.GalleryText.objects.values_list("text", flat=True)))) <= shown
    for marker in {
        hidden_by: marker for marker, hidden_by in reversed(marked.markers.items()) if hidden_by != ANY
    }.values():
        if marker not in texts["blobs"]:
            assert bool(link.get("player/find", q=marker).json()) == (marker in shown)
            assert (link.session in Client().get("/explore", {"q": marker}).text) == (marker in shown)


def test_a_clip_holds_nothing_from_outside_its_range(creator):
    marked = Marked(creator)
    creator.send("POST", "/api/sessions", {"sessionId": "run", "title": "mark999z"})
    before = marked.events()
    inside = [
        tool("start", "clip", arguments={"command": "mark900z"}),
        {"type": "llmCall", "messages": [{"content": "mark999z"}], "prompt": "mark999z", "usage": {"inputTokens": 5}},
        chunk("mark901z", "clip"),
        tool("success", "clip"),
    ]
    creator.record(*before, *inside, chat("mark999z"), tool("error", "later", result="mark999z"))
    link = creator.add_link(firstStep=8, lastStep=8, hideSecrets=False)
    creator.record(tool("success", "late", result="mark999z", timestamp=1))

    texts, served = everything_behind(link, marked.blobs)

    assert set(MARKER.findall(" ".join(texts.values()))) == {"mark900z", "mark901z"}
    assert served == set()
    assert list(link.get("replay").json()["session"]["stats"].values())[:5] == [4, 1, 0, 1, 5]
    assert link.get("player/find", q="mark999z").json() == []
    assert link.get("events/1").status_code == 404


def test_a_hidden_step_keeps_its_tool_status_and_timing(creator):
    creator.record(tool("error", name="Bash", arguments={"command": "ls"}, durationMs=30))
    [step] = creator.share(hideTerminal=True).get("steps").json()["steps"]
    assert [step[name] for name in ("toolName", "status", "durationMs", "hidden", "arguments")] == [
        "Bash",
        "error",
        30,
        True,
        None,
    ]


def test_a_listed_string_is_hidden_in_each_chunk_that_it_spans(creator):
    creator.record(chunk("see Project Fal"), chunk("con today"))
    link = creator.share(hiddenStrings=["Project Falcon"])
    assert [link.get(f"events/{seq}").json()["content"] for seq in (1, 2)] == [
        "see [REDACTED:hidden]",
        "[REDACTED:hidden] today",
    ]


def test_a_listed_string_is_hidden_in_files_and_cut_titles(creator):
    creator.record(chat("x" * 110 + " Project Falcon"))
    ref = creator.upload(b"about Project Falcon", "text/plain")
    creator.record({"type": "file", "url": ref})
    link = creator.share(hiddenStrings=["Project Falcon"])
    assert link.get(f"blobs/{digest_of(ref)}").getvalue() == b"about [REDACTED:hidden]"
    assert "Project" not in link.page().text
