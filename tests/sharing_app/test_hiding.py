"""A marker in every field of every kind of event, looked for in everything that a link can fetch."""

import itertools
import re

import pytest
from django.test import Client

from events_app.api.frames import next_frame
from sharing_app import gallery
from sharing_app.access import access_link, replay_of
from tests.people import chat, chunk, digest_of, png, tool

FLAGS = {"T": "hideTerminal", "F": "hideFiles", "K": "hideThinking", "I": "hideImages", "S": "hideSecrets"}
ANY = "TFKI"
MARKER = re.compile(r"mark[0-9]{3}z")


class Planted:
    """Each marker and blob is noted with the flags that hide it."""

    def __init__(self, person):
        self.person, self.markers, self.blobs = person, {}, {}

    def mark(self, flags=""):
        marker = f"mark{len(self.markers):03}z"
        self.markers[marker] = flags
        return marker

    def fields(self, names, flags=""):
        return {name: self.mark(flags) for name in names.split()}

    def blob(self, flags, is_image=True):
        content = (png(seed=len(self.blobs)), "image/png") if is_image else (self.mark(flags), "text/plain")
        ref = self.person.upload(*content)
        self.blobs[digest_of(ref)] = flags
        return ref

    def step(self, name, flags):
        mark, action = self.mark, f"call-{name}"
        attachments = [{"fileName": "notes.txt", "url": self.blob(flags + "F", is_image=False)}]
        return [
            tool("start", action, name, arguments={"command": mark(flags)}, **self.fields("description url", flags)),
            tool(
                "error",
                action,
                None,
                diff=mark(flags + "F"),
                screenshot=self.blob(flags + "I"),
                attachments=attachments,
            )
            | self.fields("content result errorMsg feedback consoleMessages", flags),
        ]

    def events(self):
        mark, fields, blob = self.mark, self.fields, self.blob
        blocks = [{"type": "text", "text": mark()}, {"type": "thinking", "thinking": mark(ANY)}]
        blocks.append({"type": "tool_use", "input": {"command": mark(ANY)}})
        kinds = {
            "Bash": "T",
            "Edit": "F",
            "browser": "",
            "search_image": "I",
            "webdev": "TF",
            "Task": "",
            "lookup": ANY,
        }
        events = [
            chat(f"{mark()} from {mark('S')}@corp.io in /home/{mark('S')}/src", extData={"note": mark(ANY)}),
            chat(f"![shot](https://cdn.test/{mark('I')}.png)", "assistant", attachments=[{"url": blob("FI")}]),
            chat(mark(ANY), "system", folded=True),
            {"type": "explanation", "content": mark("K")},
            {"type": "chatDelta", "targetEventId": "m", "delta": {"content": mark(), "thought": mark("K")}},
            {"type": "llmCall", "messages": [{"role": "tool", "content": mark(ANY)}], "output": blocks},
            *(event for name, flags in kinds.items() for event in self.step(name, flags)),
            chunk(mark("T"), "call-Bash"),
            chunk(f"{mark('T')} " + "filler " * 5000 + mark("T"), None),
            {"type": "statusUpdate", "agentStatus": "error", **fields("brief errorMsg", "TF")},
            {"type": "liveStatus", "text": mark("TF")},
            {"type": "planUpdate", "tasks": [{"title": mark(), "status": "doing"}]},
            {"type": "newPlanStep", "title": mark()},
            {"type": "canvasImage", "src": blob("I"), "status": "LOADED", **fields("uid fileName", "I")},
            {"type": "canvas", "shapes": {"a": {"src": blob("I"), "fileName": mark("I")}}},
            {"type": "file", **fields("fileName path content", "F")},
            {"type": "attachment", "contentType": "image/png", "url": blob("FI"), "fileName": mark("FI")},
            {"type": "speechGenerationUpdate", "url": mark("F")},
            {"type": "videoGenerationUpdate", "url": mark("FI")},
            *({"type": name, "detail": mark(ANY)} for name in ("deploy", "sandbox", "resourceAccessed", "novel")),
        ]
        return [event | {"unheardOf": mark(ANY)} for event in events]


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
    return ["".join(flags) for count in range(6) for flags in itertools.combinations(FLAGS, count)]


@pytest.mark.parametrize("flags", combinations())
def test_flags_hide_their_markers_everywhere_and_leave_the_rest(creator, flags):
    planted = Planted(creator)
    creator.send("POST", "/api/sessions", {"sessionId": "run", "tags": ["mark999z"], "metadata": {"a": "mark999z"}})
    creator.record(*planted.events())
    link = creator.share(mode="public", **{name: flag in flags for flag, name in FLAGS.items()})
    gallery.catch_up()
    shown = {marker for marker, hidden_by in planted.markers.items() if not set(hidden_by) & set(flags)}

    texts, served = everything_behind(link, planted.blobs)

    assert {name: set(MARKER.findall(text)) - shown for name, text in texts.items()} == {name: set() for name in texts}
    assert set(MARKER.findall(texts["json"] + texts["blobs"])) == shown
    assert all("mark003z" in texts[name] for name in ("page", "rows", "export", "frames"))
    assert served == {digest for digest, hidden_by in planted.blobs.items() if not set(hidden_by) & set(flags)}
    assert not any(digest in text for digest in planted.blobs.keys() - served for text in texts.values())
    assert set(MARKER.findall(" ".join(gallery.GalleryText.objects.values_list("text", flat=True)))) <= shown
    for marker in {
        hidden_by: marker for marker, hidden_by in reversed(planted.markers.items()) if hidden_by != ANY
    }.values():
        if marker not in texts["blobs"]:
            assert bool(link.get("player/find", q=marker).json()) == (marker in shown)
            assert (link.session in Client().get("/explore", {"q": marker}).text) == (marker in shown)


def test_a_clip_holds_nothing_from_outside_its_range(creator):
    planted = Planted(creator)
    creator.send("POST", "/api/sessions", {"sessionId": "run", "title": "mark999z"})
    before = planted.events()
    inside = [
        tool("start", "clip", arguments={"command": "mark900z"}),
        {"type": "llmCall", "messages": [{"content": "mark999z"}], "prompt": "mark999z", "usage": {"inputTokens": 5}},
        chunk("mark901z", "clip"),
        tool("success", "clip"),
    ]
    creator.record(*before, *inside, chat("mark999z"), tool("error", "later", result="mark999z"))
    link = creator.add_link(firstStep=8, lastStep=8, hideSecrets=False)
    creator.record(tool("success", "late", result="mark999z", timestamp=1))

    texts, served = everything_behind(link, planted.blobs)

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
