import json
import os
import subprocess
import sys
import uuid

import pytest

from runreel.cli.show import _gist
from runreel.runs.reading import watch_run
from runreel.runs.repeats import each_once
from tests.runreel.collecting.homes import append
from tests.runreel.runs.test_commands import runreel


def said(event_id, text, second=0, session="run"):
    time = 1_750_000_000_000 + second * 1000
    return {"sessionId": session, "type": "chat", "id": event_id, "sender": "user", "content": text, "timestamp": time}


def billed(tokens):
    usage = {"inputTokens": 10, "outputTokens": tokens}
    return said("m", None) | {"type": "llmCall", "callId": "m", "status": "success", "model": "m1", "usage": usage}


def until_pause(lines):
    return [line.event.get("content") for line in iter(lines.__next__, None)]


def test_a_line_is_shown_once_as_last_revised_and_not_at_all_if_retracted(tmp_path):
    retraction = said("r", None) | {"type": "retraction", "ids": ["b", "c"]}
    events = [billed(2), said("a", "draft"), said("b", "wrong"), said("c", "early"), billed(277), said("a", "final")]
    log = append(tmp_path / "run.jsonl", [*events, said("a", "final"), retraction, said("c", "again")])
    shown = [line[15:].strip() for line in runreel("show", log).stdout.splitlines()]
    assert shown[:-1] == ["◆ m1 10 → 277", "user: final", "user: again"]


def test_a_followed_file_repeats_only_what_has_changed(tmp_path):
    log = append(tmp_path / "run.jsonl", [billed(2), said("a", "draft")])
    lines = each_once(watch_run(log, None, True, pytest.fail), _gist)
    assert [next(lines).event["id"] for _ in range(2)] == ["m", "a"]
    taken_back = [said("b", "wrong"), said("r", None) | {"type": "retraction", "ids": ["b"]}]
    append(log, [billed(277), said("a", "draft"), *taken_back, said("a", "final")])
    assert next(lines).event["content"] == "final"


def test_following_a_server_gives_an_event_that_arrives_late(server, monkeypatch):
    monkeypatch.setenv("RUNREEL_API_KEY", server.key)
    session = str(uuid.uuid4())
    server.api.post("/api/events", json=said("b", "second", 5, session))
    lines = watch_run(session, server.url, True, pytest.fail)
    assert until_pause(lines) == ["second"]
    server.api.post("/api/events", json=[said("c", "third", 9, session), said("a", "first", 1, session)])
    assert (until_pause(lines), until_pause(lines)) == (["first", "third"], [])


@pytest.mark.parametrize("encoding", ["ascii", "cp1252"])
def test_any_text_can_be_printed_in_a_narrow_encoding(tmp_path, encoding):
    def shown(*options):
        command = [sys.executable, "-m", "runreel", "show", log, *options]
        return subprocess.check_output(command, env=os.environ | {"PYTHONIOENCODING": encoding}).decode(encoding)

    log = append(tmp_path / "run.jsonl", [billed(2), said("a", text := "北京 café 🙂")])
    assert "* m1 10 -> 2" in (printed := shown())
    assert r"\u5317\u4eac caf" in printed
    assert json.loads(shown("--json").splitlines()[1])["content"] == text


def test_a_record_of_an_unknown_type_shows_what_it_holds(tmp_path):
    block = said("a", None) | {"type": "citation", "data": {"type": "citation", "source": "The 1911 census"}}
    assert runreel("show", append(tmp_path / "run.jsonl", [block])).stdout[15:].strip() == "citation The 1911 census"
