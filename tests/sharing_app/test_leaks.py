"""For random events, flags, hidden strings and clips, nothing hidden is on any route. A new route joins by itself."""

import base64
import io
import json
import random
import re
import zipfile
from itertools import pairwise

import pytest
from django.test import Client
from django.urls import URLResolver, get_resolver

from events_app.api.frames import next_frame
from events_app.export.formats import EXPORTERS
from sharing_app import gallery
from sharing_app.access import access_link, replay_of
from tests.people import chat, chunk, tool
from tests.running import seeds
from tests.sharing_app.markers import FLAGS, MARKER, Marked

PARAMETER = re.compile(r"<(?:\w+:)?(\w+)>")
NUMBER = "48151623"


def routes(patterns=None, prefix=""):
    for each in patterns or get_resolver().url_patterns:
        if not isinstance(each, URLResolver):
            yield prefix + str(each.pattern).removeprefix("^").removesuffix("/?$")
        elif each.namespace != "admin":
            yield from routes(each.url_patterns, prefix + str(each.pattern))


def disguised(chooser, marker):
    at = chooser.randrange(1, len(marker))
    inside = chooser.choice(["", "\x1b[1m", "\u200b", "x\b"])
    return chooser.choice([str.upper, str.title, str])(marker[:at]) + inside + marker[at:]


def events_with(chooser, marker):
    """A listed string, in the places and spellings that a run can give it."""
    text = f"about {disguised(chooser, marker)}."
    cuts = [0, *sorted(chooser.sample(range(1, len(text)), 3)), len(text)]
    parts = [text[start:end] for start, end in pairwise(cuts)]
    return chooser.choice(
        [
            [chat(text)],
            [chat("filler " * 5000 + text, "assistant")],
            [tool("success", marker[-4:], text, result={text: [text, int(NUMBER)]})],
            [tool("start", marker[-4:]), *(chunk(part, marker[-4:]) for part in parts)],
            [{"type": "chatDelta", "targetEventId": marker[-4:], "delta": {"content": part}} for part in parts],
            [{"type": "llmCall", "model": text, "messages": [{"role": "user", "content": text}]}],
            [{"type": text, "note": text}],
            [tool("success", marker[-4:], "Write", arguments={"file_path": text, "content": text})],
        ]
    )


def file_steps(marked):
    """Ones that succeed, and so are in the overview's changes and in the patch."""
    first, second, content, old, new = (marked.mark("F") for _ in range(5))
    return [
        tool("success", "write", "Write", arguments={"file_path": f"/work/{first}", "content": content}),
        tool("success", "change", "Edit", arguments={"file_path": f"/work/{second}", "old_str": old, "new_str": new}),
        tool("success", "remove", "Bash", arguments={"command": f"rm {marked.mark('T')}"}),
    ]


def traced_events(user):
    """Spans' own events, with the user, the version and the environment wherever a sender puts them."""
    named = dict.fromkeys(("user.id", "user.email", "langfuse.release", "app.environment", "tag.tags"), "mark999z")
    repeated = {"metadata": json.dumps({"customer": user}), "url.path": f"/users/{user}", "log": {"attributes": named}}
    span = {"spanId": "1", "span": {"name": "span"}, "attributes": named | repeated}
    span["resource"] = dict.fromkeys(("service.version", "deployment.environment.name"), "other-mark999z")
    span["spanEvents"] = [
        {"name": "gen_ai.evaluation.result", "attributes": {"why": "mark999z"}},
        {"attributes": named},
    ]
    call = {"type": "llmCall", "parameters": {"user": user, "metadata": {"user_id": user}}}
    return [span | {"type": "span"}, span | call, span | tool("success", "traced", "lookup")]


def outside_the_clip(events, steps, first, last):
    """Those of other steps, and all before the first chosen step or after the last."""
    chosen = {step["actionId"] for step in steps[first - 1 : last]}
    times = [event["timestamp"] for event in events if event.get("actionId") in chosen]
    named = [event for event in events if event.get("actionId") not in (None, *chosen)]
    # Output that names no step belongs to whichever is open.
    others = [event for event in events if "actionId" not in event]
    return named + [event for event in others if not min(times) <= event["timestamp"] <= max(times)]


def as_a_reader_sees(response):
    data = response.getvalue()
    if data.startswith(b"PK"):
        with zipfile.ZipFile(io.BytesIO(data)) as archive:
            data = b"".join(map(archive.read, archive.namelist()))
    encoded = re.findall(rb'(?:base64,|"data":")([A-Za-z0-9+/]+=*)"', data)
    text = b" ".join([data, *map(base64.b64decode, encoded)]).decode(errors="replace").lower()
    return re.sub(r"\x1b\[1m|\\u001b\[1m|\u200b|x\x08|x\\b", "", text)


def everything_reached(chooser, link, digests, rows, last_seq):
    """By route, what a holder of the link gets with every value that any route takes."""
    seqs = chooser.sample(range(1, last_seq + 1), 8)
    queries = [
        {
            "whole": 1,
            "at": seq,
            "upto": seq,
            "rows": ",".join(map(str, range(1, last_seq + 1))),
            "panels": seq,
            "q": "mark",
        }
        | {"row": chooser.choice(rows), "list": 1, "transcript": ""}
        for seq in seqs[:3]
    ]
    queries += [{"format": name} for name in (*EXPORTERS, "anthropic")] + [{}]
    values = {"id": [link.session], "seq": seqs, "digest": digests, "link": [1], "number": [1], "kind": ["failure"]}
    values |= {name: [link.query.get("key", "none")] for name in ("key", "uidb64", "token")}
    values["alert"] = [1]
    texts, statuses = {}, {}
    for route in routes():
        is_for_links = route.startswith(("api/share/", "share/"))
        paths = [route]
        for name in PARAMETER.findall(route):
            paths = [PARAMETER.sub(str(value), path, 1) for path in paths for value in values[name]]
        tried = queries if is_for_links and len(paths) == 1 else queries[:1]
        tried = [query for query in tried if ("format" in query) == route.endswith("export")] or tried
        responses = [Client().get(f"/{path}", link.query | query) for path in paths for query in tried]
        texts[route] = " ".join(map(as_a_reader_sees, responses))
        if is_for_links:
            statuses[route] = {response.status_code for response in responses}
    changes = as_a_reader_sees(link.get("player/overview", part="changes"))
    parts = {"turns-0", "files-0", *re.findall(r"diff-[0-9]+", changes)}
    texts["overview"] = " ".join(
        [changes, *(as_a_reader_sees(link.get("player/overview", part=each)) for each in parts)]
    )
    replay = replay_of(access_link(link.session, link.query.get("key", "")))
    texts["socket"] = " ".join(next_frame(replay, 0, for_player).text for for_player in (False, True)).lower()
    return texts, statuses


@pytest.mark.parametrize("seed", seeds(3, 12))
def test_nothing_hidden_is_on_any_route(creator, seed):
    chooser, marked = random.Random(seed), Marked(creator)
    about = {"tags": ["mark999z"], "metadata": {"cwd": "/mark999z"}}
    about |= {"userId": "user-mark999z", "version": "v-mark999z", "environment": "env-mark999z"}
    creator.send("POST", "/api/sessions", {"sessionId": "run", **about})
    events = [event for event in marked.events() if chooser.random() < 0.8 or event["type"] == "toolUsed"]
    for step in file_steps(marked):
        events.insert(chooser.randrange(len(events)), step)
    listed = [marked.mark() for _ in range(5)]
    for marker in listed:
        at = chooser.randrange(len(events))
        events[at:at] = events_with(chooser, marker)
    events += traced_events(about["userId"])
    events = [event | {"timestamp": 1_750_000_000_000 + number} for number, event in enumerate(events)]
    # Chunks and messages can arrive in any order.
    late = [event for event in events if event["type"] != "toolUsed" and chooser.random() < 0.3]
    creator.record(*(event for event in events if event not in late), *chooser.sample(late, len(late)))
    creator.send("POST", "/api/session/run/scores", dict.fromkeys(("name", "value", "comment"), "mark999z"))
    # A link with no flag shows the most of a span.
    flags = {flag for flag in FLAGS if chooser.random() < 0.3 and seed}
    settings = {name: flag in flags for flag, name in FLAGS.items()} | {"hiddenStrings": [*listed, NUMBER]}
    hidden = {marker for marker, hidden_by in marked.markers.items() if flags & set(hidden_by)} | {*listed, "mark999z"}
    if seed % 2:
        steps = creator.steps()
        first, last = sorted(chooser.choices(range(1, len(steps) + 1), k=2))
        hidden |= set(MARKER.findall(json.dumps(outside_the_clip(events, steps, first, last))))
        link = creator.add_link(firstStep=first, lastStep=last, **settings)
    else:
        link = creator.share(mode="public", **settings)
    gallery.catch_up()
    index = creator.read("/api/session/run/player/index")["index"]
    rows = [row for row, phase in zip(index["row"], index["phase"], strict=True) if phase == "chunk"] or [0]

    texts, statuses = everything_reached(chooser, link, list(marked.blobs), rows, len(events))

    leaks = {route: set(MARKER.findall(text)) & hidden | set(re.findall(NUMBER, text)) for route, text in texts.items()}
    assert {route: found for route, found in leaks.items() if found} == {}
    # A route that refused every request would pass unseen: give it its values above.
    assert {route for route, seen in statuses.items() if seen.isdisjoint((200, 404))} == set()
    shown = link.get("replay", whole=1).json()["events"]
    for field in ("content", "delta"):
        joined = "".join(
            json.dumps(event.get(field, ""), ensure_ascii=False).removeprefix('{"content": ').strip('"}')
            for event in shown
        )
        assert not set(MARKER.findall(re.sub(r"\\u001b\[1m|\u200b|x\\b", "", joined.lower()))) & hidden
    assert seed % 2 or set(MARKER.findall(texts["api/share/<path:id>/replay"])) - hidden
    assert seed % 2 or "F" in flags or 'class=\\"listing' in texts["overview"]
