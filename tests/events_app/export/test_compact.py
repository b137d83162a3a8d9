import json
import os
import pty
import re
import subprocess
import sys

import pytest

from runreel import EventRecorder
from tests.people import Person, chat, data_uri, png

PICTURE = {"role": "user", "content": [{"type": "image_url", "image_url": {"url": data_uri(png())}}]}
HISTORY = [
    {"role": "user", "content": "Long " * 10_000},
    PICTURE,
    *(
        {"role": "user", "content": f"Turn <{number}> of Project Heron for ann@mail.example.org"}
        for number in range(20)
    ),
]


def model_calls():
    inputs = ([{"role": "system", "content": f"Clock {end}"}, *HISTORY[:end]] for end in range(len(HISTORY) + 1))
    return [{"type": "llmCall", "messages": messages} for messages in (*inputs, [])]


@pytest.mark.parametrize("form", ["jsonl", "zip"])
def test_a_compact_export_imports_to_the_same_session(creator, form):
    creator.record(chat("Go"), *model_calls())
    export = creator.get("/api/session/run/export", {"format": form, "compact": "true"}).getvalue()
    other = Person("other", "elsewhere")
    assert other.send("POST", "/api/import", export).json()["warnings"] == []
    assert other.events(whole=True) == creator.events(whole=True)
    plain, copy = (person.get("/api/session/run/export").getvalue().partition(b"\n")[2] for person in (creator, other))
    assert plain == copy
    assert creator.send("POST", "/api/import", export).json()["accepted"] == 0


def test_only_the_compact_form_has_each_message_once_and_a_new_version(creator):
    def export(**query):
        data = creator.get("/api/session/run/export", query).getvalue()
        return json.loads(data.partition(b"\n")[0])["runreelExport"], data.count(b"Turn <0>")

    creator.record(chat("Go"))
    assert export(compact="true") == (1, 0)
    creator.record(*model_calls())
    assert (export(), export(compact="true")) == ((1, 20), (2, 1))
    assert creator.get("/api/session/run/export?format=atif&compact=true").status_code == 400
    assert "format=jsonl&amp;compact=true" in creator.browser.get("/session/run").text


def test_a_links_compact_export_hides_what_the_link_hides(creator):
    creator.record(*model_calls())
    masked = creator.share(hiddenStrings=["Project Heron"]).get("export", compact="true").getvalue()
    assert (b"Turn <0>" in masked, b"Heron" in masked, b"ann@" in masked) == (True, False, False)
    assert b"Turn" not in creator.share(hideFiles=True).get("export", compact="true").getvalue()


@pytest.mark.parametrize("ranges", [[[1, 2]], [[1, 10**12]], [["a", None]], 7])
def test_a_call_whose_messages_the_file_lacks_is_imported_with_a_warning(creator, ranges):
    lines = [{"runreelExport": 2}, {"runreelMessage": 1, "message": "Hi"}, {"type": "llmCall", "messageRanges": ranges}]
    receipt = creator.send("POST", "/api/import", "\n".join(map(json.dumps, lines))).json()
    assert (receipt["accepted"], "missing or damaged" in receipt["warnings"][0]) == (1, True)


def test_the_panel_shows_a_recorded_calls_whole_input_and_says_what_it_lacks(creator, tmp_path):
    turns = [{"role": "user", "content": f"turn-{number} " + "word " * 20} for number in range(5)]
    with EventRecorder("run", folder=tmp_path) as recorder:
        for end in range(1, 6):
            recorder.model_call("m", [{"role": "system", "content": f"clock-{end}"}, *turns[:end]]).finish()
    lines = recorder.path.read_bytes().splitlines(keepends=True)
    creator.send("POST", "/api/import", b"".join(lines))
    html = creator.read("/api/session/run/player/panel", at=10)["html"]
    # A message's first words are in its heading too.
    assert list(dict.fromkeys(re.findall(r"(?:clock|turn)-\d", html))) == ["clock-5", *(f"turn-{n}" for n in range(5))]
    other = Person("other", "elsewhere")
    other.send("POST", "/api/import", b"".join(lines[2:]))
    assert "were not recorded: 1" in other.read("/api/session/run/player/panel", at=8)["html"]


def test_the_command_shows_progress_on_a_terminal_only(server, tmp_path):
    server.api.post("/api/events", json={"sessionId": "compact", "events": model_calls()}).raise_for_status()
    command = [sys.executable, "-m", "runreel", "export", "compact", "--compact", "-o", tmp_path / "run.jsonl"]
    environment = os.environ | {"RUNREEL_URL": server.url, "RUNREEL_API_KEY": server.key, "TERM": "xterm"}
    assert subprocess.run(command, env=environment, capture_output=True, check=True).stderr == b""
    screen, terminal = pty.openpty()
    subprocess.run(command, env=environment, stderr=terminal, check=True)
    os.close(terminal)
    assert b"Exporting" in os.read(screen, 10_000)
    os.close(screen)
    assert (tmp_path / "run.jsonl").read_bytes().count(b"Turn <0>") == 1
