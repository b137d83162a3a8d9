import json
import sqlite3
from contextlib import closing

import pytest

from runreel.formats.logfile import LogFile
from tests.runreel.formats.agent_logs import OPENCODE, opencode_message, opencode_session, opencode_tool, words
from tests.runreel.formats.importing import import_paths
from tests.runreel.formats.samples import Replayed, encoded, upload
from tests.runreel.formats.test_agents import STORY, resumed

SCHEMA = """PRAGMA journal_mode = WAL;
CREATE TABLE session (id PRIMARY KEY, parent_id, title, version, directory, revert, time_created);
CREATE TABLE message (id PRIMARY KEY, session_id, time_created, time_updated, data);
CREATE TABLE part (id PRIMARY KEY, message_id, session_id, time_updated, data);
CREATE TABLE event (aggregate_id, type, data);"""
SINKING = [opencode_message(6, "user", words("Sink it")), opencode_message(7, "assistant", words("Sunk"))]


@pytest.fixture
def path(tmp_path):
    return tmp_path / "opencode.db"


@pytest.fixture
def database(path):
    with closing(sqlite3.connect(path, isolation_level=None)) as connection:
        connection.executescript(SCHEMA)
        save(connection, OPENCODE)
        yield connection


def save(database, session, *more):
    info = session["info"]
    row = [*map(info.get, ("id", "parentID", "title", "version", "directory")), None, info["time"]["created"]]
    database.execute("REPLACE INTO session VALUES (?, ?, ?, ?, ?, ?, ?)", row)
    for message in (*session["messages"], *more):
        name, time = message["info"]["id"], message["info"]["time"]["created"]
        database.execute(
            "REPLACE INTO message VALUES (?, ?, ?, 1, ?)", [name, info["id"], time, json.dumps(message["info"])]
        )
        for part in message["parts"]:
            database.execute(
                "REPLACE INTO part VALUES (?, ?, ?, 1, ?)", [part["id"], name, info["id"], json.dumps(part)]
            )


def run_in(person, path):
    import_paths(person, path.parent)
    return Replayed(person, "ses_ferry")


def test_it_is_read_with_its_journal_in_the_middle_of_a_write(creator, database, path):
    database.execute("BEGIN IMMEDIATE")
    save(database, OPENCODE, *SINKING)
    run = run_in(creator, path)
    assert (run.said, [step["durationMs"] for step in creator.steps("ses_ferry")]) == (STORY, [2000, 1000])
    assert run.session["metadata"] == {"format": "opencode", "version": "1.2.3", "cwd": "/ferry"}
    database.execute("COMMIT")
    saved = b"Exporting session: ses_ferry\n" + encoded(OPENCODE)
    assert creator.send("POST", "/api/import", saved).json()["accepted"] == 0


def test_one_that_is_closed_is_left_as_it_was(creator, database, path):
    database.close()
    before = path.read_bytes()
    assert run_in(creator, path).said == STORY
    assert (list(path.parent.iterdir()), path.read_bytes()) == ([path], before)


def test_only_the_sessions_that_changed_are_read_again(database, path):
    def sessions():
        with log.open() as stream:
            return {item["sessionId"] for item in log.read(stream) if isinstance(item, dict)}

    log = LogFile(path)
    assert (sessions(), sessions()) == ({"ses_ferry"}, set())
    save(database, opencode_session("ses_other", *SINKING))
    assert sessions() == {"ses_other"}


def test_a_subagent_is_under_its_call(creator, database, path):
    task = opencode_tool("s", "task", {"prompt": "Count"}, 6, 9, sessionId="ses_helper")
    save(database, OPENCODE, opencode_message(6, "assistant", task, until=9))
    save(
        database,
        opencode_session("ses_helper", opencode_message(8, "assistant", words("Five")), second=7, parentID="ses_ferry"),
    )
    run = run_in(creator, path)
    assert (run.of("chat")[-1]["parentActionId"], run.tokens[0], len(creator.read("/api/sessions")["sessions"])) == (
        "s",
        4,
        1,
    )


def test_what_is_undone_is_not_resumed_before_or_after_it_is_deleted(creator, database, path):
    save(database, OPENCODE, *SINKING)
    database.execute("""UPDATE session SET revert = '{"messageID": "msg_06"}'""")
    assert resumed(creator, run_in(creator, path))[-1] == "Mended"
    database.execute("DELETE FROM message WHERE id > 'msg_05'")
    database.execute("""INSERT INTO event VALUES ('ses_ferry', 'message.removed.1', '{"messageID": "msg_06"}')""")
    save(database, OPENCODE, opencode_message(8, "user", words("Sail")))
    assert resumed(creator, run_in(creator, path))[2:] == ["Mended", "Sail"]


def test_a_fork_counts_only_its_own_work(creator):
    upload(creator, opencode_session("ses_fork", *OPENCODE["messages"], *SINKING, second=6, title="Fares (fork #1)"))
    run = Replayed(creator, "ses_fork")
    assert (run.tokens, run.steps, len(resumed(creator, run)), run.session["title"]) == (
        [1, 100, 10],
        [],
        5,
        "Fares (fork #1)",
    )


def test_an_upload_is_told_what_to_send(creator, database, path):
    database.close()
    assert "opencode export" in creator.send("POST", "/api/import", path.read_bytes()).json()["error"]["message"]
