import json
import sqlite3
import time
from contextlib import closing

import pytest

from events_app.ingest.destination import ProjectDestination
from runreel.collecting.choosing import Chooser, Found
from runreel.collecting.follower import Follower
from runreel.collecting.importer import Importer
from runreel.collecting.journal import Journal
from runreel.collecting.report import Report
from runreel.collecting.selection import Selection
from runreel.collecting.sources import Source, version_of
from runreel.collecting.watching import Watcher
from runreel.errors import Unavailable
from sessions_app import sessions
from tests.running import eventually
from tests.runreel.collecting.homes import DAY, append, line, turn

CALL = [{"type": "tool_use", "id": "call", "name": "Bash", "input": {"command": "make"}}]


class Wire(ProjectDestination):
    """The real destination, behind a connection that can be cut."""

    is_down = False
    sent = ()

    def send_events(self, events):
        self._connect()
        self.sent = [*self.sent, *(event["content"] for event in events if event["type"] == "chat")]
        return super().send_events(events)

    def describe_session(self, session_id, fields):
        self._connect()
        super().describe_session(session_id, fields)

    def _connect(self):
        if self.is_down:
            raise Unavailable("The server cannot be reached")


class Following:
    def __init__(self, person, folder, is_down=False, **choices):
        self.wire, self.said = Wire(person.project, person.user, ""), []
        self.wire.is_down = is_down
        report = Report(lambda text, is_problem: self.said.append(text))
        self.chooser = Chooser([Source(folder / "logs")], Selection(**choices), report)
        journal = Journal(folder / "data/imports/journal.db")
        self.follower = Follower(Importer(self.wire, self.chooser, report, journal), journal)
        self.read_at_start = self.follower.start(self.chooser.find())
        self.follower.work()
        report.is_following = True

    def catch_up(self):
        self.follower.notice(self.chooser.find())
        eventually(lambda: self.follower.work() or not self.follower.waiting)
        return self.wire.sent


def statuses(person):
    return dict(person.project.sessions.values_list("external_id", "status"))


def test_a_restart_reads_only_what_changed_and_sends_only_what_is_new(creator, tmp_path):
    logs = [append(tmp_path / f"logs/{name}.jsonl", turn(name, name)) for name in "ab"]
    assert Following(creator, tmp_path).wire.sent == ["a", "Done: a", "b", "Done: b"]
    append(logs[1], turn("b", "more"))
    again = Following(creator, tmp_path)
    assert ([log.path for log in again.read_at_start], again.wire.sent) == (logs[1:], ["more", "Done: more"])


def test_it_outlives_a_server_that_is_down_and_says_so_once(creator, tmp_path):
    log = append(tmp_path / "logs/a.jsonl", turn("a", "first"))
    following = Following(creator, tmp_path, is_down=True)
    append(log, turn("a", "second"))
    following.wire.is_down = False
    assert following.catch_up() == ["first", "Done: first", "second", "Done: second"]
    assert sum("Trying again" in text for text in following.said) == 1


def test_a_run_is_finished_once_its_turn_is_and_also_after_a_crash(creator, tmp_path, monkeypatch):
    append(tmp_path / "logs/answered.jsonl", turn("answered", "Hi"), age=10)
    append(tmp_path / "logs/thinking.jsonl", [line("thinking", "user", "Hi")], age=10)
    append(tmp_path / "logs/calling.jsonl", [line("calling", "assistant", CALL)], age=10)
    append(tmp_path / "logs/old.jsonl", [line("old", "assistant", CALL)], age=DAY)
    Following(creator, tmp_path)
    expected = {"answered": "stopped", "thinking": "running", "calling": "running", "old": "stopped"}
    assert statuses(creator) == expected
    monkeypatch.setattr(time, "time", lambda now=time.time: now() + 700)
    Following(creator, tmp_path)
    assert statuses(creator) == expected | {"thinking": "stopped"}


def test_the_next_prompt_revives_a_run_and_a_deleted_one_comes_back_whole(creator, tmp_path):
    log = append(tmp_path / "logs/a.jsonl", turn("a", "first"), age=10)
    following = Following(creator, tmp_path)
    append(log, [line("a", "user", "second")])
    following.catch_up()
    assert statuses(creator) == {"a": "running"}
    sessions.delete(creator.project.sessions.get())
    append(log, [line("a", "user", "third")])
    following.catch_up()
    said = [event["content"] for event in creator.read("/api/session/a/replay")["events"] if event["type"] == "chat"]
    assert sorted(said) == ["Done: first", "first", "second", "third"]


def test_an_old_session_goes_whole_once_it_is_taken_up_again(creator, tmp_path):
    # Copied today, as from a backup.
    log = append(tmp_path / "logs/a.jsonl", turn("a", "old", age=9 * DAY))
    following = Following(creator, tmp_path, since="7d")
    assert statuses(creator) == {}
    append(log, turn("a", "new"))
    assert following.catch_up() == ["old", "Done: old", "new", "Done: new"]


def test_an_excluded_session_keeps_its_later_subagents_until_the_option_is_dropped(creator, tmp_path):
    append(tmp_path / "logs/a.jsonl", turn("a", "secret", cwd="/work/client"))
    Following(creator, tmp_path, excludes=["client"])
    append(tmp_path / "logs/a/subagents/agent-x.jsonl", turn("a", "child", isSidechain=True, agentId="x", cwd="/tmp"))
    Following(creator, tmp_path, excludes=["client"])
    assert statuses(creator) == {}
    assert {"secret", "child"} < set(Following(creator, tmp_path).wire.sent)


@pytest.mark.parametrize("indent", [None, 2])
def test_a_document_that_is_written_anew_is_read_anew(creator, tmp_path, indent):
    call = {"role": "assistant", "content": CALL}
    messages = [{"role": "user", "content": "Build"}, call, {"role": "assistant", "content": "Built"}]
    (log := tmp_path / "logs/run.json").parent.mkdir()
    following = Following(creator, tmp_path)
    for count in (2, 3):
        text = json.dumps({"messages": messages[:count], "model": "m"}, indent=indent)
        for written in (text[:-20], text):
            log.write_text(written)
            following.catch_up()
    assert (following.wire.sent, len(statuses(creator))) == (["Build", "Built"], 1)


def test_the_watcher_sees_late_folders_and_a_databases_write_ahead_log(tmp_path, monkeypatch):
    monkeypatch.setattr("runreel.collecting.watching._APPEARANCE_SECONDS", 0)
    with closing(sqlite3.connect(database := tmp_path / "agent.db", isolation_level=None)) as writer:
        writer.executescript("PRAGMA journal_mode = WAL; CREATE TABLE part (text)")
        late, named = Source(tmp_path / "late/sessions"), Source(database)
        with closing(Watcher([late, named], pytest.fail)) as watcher:

            def sees(path, source):
                return eventually(lambda: Found(path, source) in [Found(*each) for each in watcher.changed()], 5)

            assert sees(append(late.path / "a.jsonl", turn("a", "Hi")), late)
            assert sees(append(late.path / "2026/01/02/b.jsonl", turn("b", "Hi")), late)
            before = version_of(database)
            writer.execute("INSERT INTO part VALUES ('Hi')")
            assert sees(database, named)
            assert version_of(database) != before
