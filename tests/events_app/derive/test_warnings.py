import json

from click.testing import CliRunner

from events_app.maintenance.rebuild import rebuild
from runreel.analysis.warnings import MOST_OF_A_KIND
from runreel.cli.show import show
from runreel.schema.warnings import warning
from sessions_app.models import Session
from tests.people import chat, tool

NOW = 1_800_000_000_000
CUT = warning("cut", "Attributes of acme-secret were cut. Raise the limit.", NOW)


def warnings_of(person, session="run"):
    return {each["code"]: each["message"] for each in person.read(f"/api/session/{session}")["warnings"]}


def test_a_warning_shows_once_and_is_no_part_of_the_run(creator):
    session_id = creator.record(chat("Go", timestamp=NOW - 9000), chat("On", timestamp=NOW - 8000))
    Session.objects.update(status="stale")
    creator.record(CUT, CUT | {"id": "again", "content": "Cut twice."})

    session = creator.read("/api/session/run")
    assert (session["status"], session["durationMs"]) == ("stale", 1000)
    assert session["warnings"] == [{"code": "cut", "message": "Cut twice."}]
    for page in (f"/session/{session_id}", "/admin/sessions_app/session/"):
        assert "1 warning" in creator.browser.get(page).text


def test_unknown_statuses_are_named_and_bounded_and_rebuilt(creator):
    steps = [tool(f"odd-{number}", str(number)) for number in range(50)]
    creator.record(*steps, {"type": "statusUpdate", "agentStatus": "Pondering"}, tool("Done", "known"), CUT)
    found = warnings_of(creator)
    assert '"Pondering"' in found["unknown-agentStatus:Pondering"]
    assert "running, stopped, waiting or error" in found["unknown-agentStatus:Pondering"]
    assert list(found)[MOST_OF_A_KIND:] == ["unknown-agentStatus:Pondering", "cut", "more-warnings"]

    Session.objects.update(warnings=[])
    rebuild(Session.objects.get())
    assert warnings_of(creator) == found


def test_a_retracted_warning_goes_unless_another_event_gives_it(creator):
    creator.record(chat("Go"), tool("odd"), CUT, CUT | {"id": "again", "content": "Cut twice."})
    creator.record({"type": "retraction", "ids": ["again"]})
    assert warnings_of(creator)["cut"] == CUT["content"]
    creator.record({"type": "retraction", "ids": [CUT["id"]]})
    assert list(warnings_of(creator)) == ["unknown-status:odd"]


def test_links_and_scrubs_reach_warnings(creator):
    creator.record(chat("Go"), CUT)
    seen = [
        creator.add_link(**settings).get("replay").json()["session"]["warnings"]
        for settings in ({}, {"hideTerminal": True})
    ]
    assert seen[0] == [{"code": "cut", "message": CUT["content"]}]
    assert [each["code"] for each in seen[1]] == ["hidden"]

    assert creator.send("POST", "/api/session/run/scrub", {"text": "acme-secret"}).json()["remaining"] == []
    assert "acme-secret" not in warnings_of(creator)["cut"]


def claude_code_log(*more):
    common = {"sessionId": "cc", "timestamp": "2026-01-05T10:00:00Z", "parentUuid": None}
    prompt = common | {"type": "user", "uuid": "u", "message": {"role": "user", "content": "Go"}}
    lines = [prompt, {"type": "file-history-snapshot"}, *(common | record for record in more)]
    return "\n".join(map(json.dumps, lines)) + "\n"


def test_an_import_warns_of_losses_once_and_not_of_bookkeeping(creator, tmp_path):
    creator.send("POST", "/api/import", claude_code_log())
    assert warnings_of(creator, "cc") == {}

    log = claude_code_log({"type": "hologram", "uuid": "h"}, {"uuid": "untyped"}) + "{torn\n"
    assert creator.send("POST", "/api/import", log).json()["accepted"] == 1
    stored = creator.events("cc")
    creator.send("POST", "/api/import", log)
    assert creator.events("cc") == stored
    found = warnings_of(creator, "cc")
    assert list(found) == ["unreadable-lines", "left-out:record with no type", "unknown-record:hologram"]
    assert creator.read("/api/session/cc")["timesEstimated"] is False

    (path := tmp_path / "log.jsonl").write_text(log)
    shown = CliRunner().invoke(show, [str(path)]).output
    assert all(message in shown for message in found.values())


def test_an_import_warns_the_session_whose_event_was_rejected(creator):
    events = [{"sessionId": name, **chat("Go")} for name in "ab"] + [{"sessionId": "a", "type": ""}]
    creator.send("POST", "/api/import", "\n".join(map(json.dumps, events)))
    assert (list(warnings_of(creator, "a")), warnings_of(creator, "b")) == (["rejected-events"], {})


def test_show_gives_each_warning_once_with_or_without_a_filter(tmp_path):
    events = [chat("Go"), CUT, CUT, tool("odd")]
    (path := tmp_path / "log.jsonl").write_text("".join(json.dumps({"sessionId": "s", **e}) + "\n" for e in events))
    for options in ([], ["--failed"]):
        shown = CliRunner().invoke(show, [str(path), *options]).output
        assert (shown.count(CUT["content"]), shown.count('"odd" is unknown')) == (1, 1)
