"""Scores: every way in, and that none of them changes the run."""

import pytest

from events_app.maintenance.rebuild import rebuild
from events_app.models import Score
from runreel import EventRecorder
from runreel.schema.timestamps import DAY_MS
from sessions_app.models import Session
from tests.people import chat, tool
from tests.running import SAMPLES, needs_corpus
from tests.runreel.formats.samples import imported
from tests.runreel.formats.trace_samples import TRACES

START = 1_750_000_000_000
SECRET = "ghp_" + "a1B2" * 9


def give(person, session="run", **score):
    return person.send("POST", f"/api/session/{session}/scores", score)


def scores(person, session="run", fields=("name", "value", "comment", "seq")):
    return [tuple(map(each.get, fields)) for each in person.read(f"/api/session/{session}/scores")["scores"]]


@pytest.fixture
def run(creator):
    events = [chat("Go"), tool("success"), {"type": "statusUpdate", "agentStatus": "stopped"}]
    return creator.record(*(event | {"timestamp": START + at} for at, event in enumerate(events)))


@pytest.mark.parametrize("status", ["stopped", "stale"])
def test_late_scores_are_stored_once_and_leave_the_run_as_it_was(creator, teammate, run, status):
    Session.objects.update(status=status, status_time=None)
    before = creator.read("/api/session/run")
    for expected in (201, 200):
        assert give(creator, name="right", value=False, seq=2).status_code == expected
        assert give(teammate, name="right", value=False, seq=2).status_code == expected
        assert give(creator, name="cost", value=0, comment="Free").status_code == expected
        creator.record({"type": "runreelScore", "id": "x", "name": "tone", "value": "1", "timestamp": START + DAY_MS})
    for value in (0.25, 0.5):
        give(creator, id="judge", name="fit", value=value)
    right = ("right", False, None, 2)
    expected = [right, right, ("cost", 0, "Free", None), ("tone", "1", None, None), ("fit", 0.5, None, None)]
    assert repr(scores(creator)) == repr(expected)
    assert creator.read("/api/session/run") == before
    page = creator.read("/api/session/run/scores", limit=4)
    assert [each["name"] for each in creator.read(page["next"])["scores"]] == ["fit"]


def test_a_bad_score_is_refused_with_its_cause(creator, run):
    bad = {"name": [None, " ", 5, "n" * 201], "value": [None, "", [1], {"a": 1}, 1e300, 10**40, "v" * 201]}
    bad |= {"comment": [{}, "c" * 50_001], "seq": [0, 4, "x", 2**40]}
    for field, values in bad.items():
        for value in values:
            response = give(creator, **{"name": "n", "value": 1, field: value})
            assert (response.status_code, f"`{field}`" in response.text) == (400, True), (field, value)
    assert creator.send("POST", "/api/session/run/scores", '{"name": "n", "value": NaN}').status_code == 400
    assert give(creator, "other", name="n", value=1).status_code == 404
    assert scores(creator) == []


def test_redaction_scrub_and_deletion_cover_scores(creator, run, committed):
    sent = {"name": "of Zelda", "value": "Zelda won", "comment": f"Zelda used {SECRET}"}
    give(creator, **sent)
    give(creator, name="password", value=123456789, comment=SECRET)
    give(creator, name="long", value="pwd=Xy12345678 " * 13)
    exported = creator.get("/api/session/run/export").getvalue()
    assert creator.send("POST", "/api/session/run/scrub", {"text": "zelda"}).json()["changed"] == 1
    give(creator, **sent)
    creator.send("POST", "/api/import", exported)
    stored = repr(list(Score.objects.values()))
    assert not any(text in stored for text in (SECRET, "Zelda", "Xy12345678"))
    assert (len(scores(creator)), scores(creator)[1][:2]) == (3, ("password", 123456789))
    assert len(creator.events()) == 3
    with committed():
        creator.delete("/api/session/run")
    assert not Score.objects.exists()


@pytest.mark.parametrize("form", ["jsonl", "zip", "otlp"])
def test_scores_and_provenance_export_and_import(creator, outsider, form):
    creator.record(chat("Dropped", id="gone"), chat("Go"), tool("success", id="step"))
    creator.record({"type": "retraction", "ids": ["gone"]})
    whose = {"userId": "u-1", "version": "1.2", "environment": "test", "tags": ["a, b", "7", "夜间"]}
    creator.send("PATCH", "/api/session/run", whose)
    for score in ({"value": True, "seq": 3}, {"value": 0.5, "comment": "Half"}, {"value": "C"}):
        give(creator, name="n", **score)
    exported = creator.get("/api/session/run/export", {"format": form}).getvalue()
    for _ in range(2):
        [session] = outsider.send("POST", "/api/import", exported).json()["sessions"]
    step = None if form == "otlp" else outsider.steps()[0]["seq"]
    expected = [("n", True, None, step), ("n", 0.5, "Half", None), ("n", "C", None, None)]
    assert repr(scores(outsider, session["id"])) == repr(expected)
    assert outsider.read(f"/api/session/{session['id']}").items() >= whose.items()


def test_a_recorders_scores_leave_no_gap_and_do_not_reopen_its_run(creator, outsider, tmp_path, monkeypatch, caplog):
    whose = {"user_id": 42, "version": "1.2", "environment": "test"}
    with EventRecorder("run", folder=tmp_path, **whose) as recorder:
        recorder.start("Go")
        recorder.score("early", True)
        recorder.score("bad", float("nan"))
    assert "between -1e15 and 1e15" in caplog.text
    creator.send("POST", "/api/import", recorder.path.read_bytes())
    before = creator.read("/api/session/run")
    assert [before[name] for name in ("userId", "version", "environment", "missingEvents")] == ["42", "1.2", "test", 0]

    later = Session.objects.get().last_time + DAY_MS
    monkeypatch.setattr("runreel.schema.timestamps.now_ms", lambda: later)
    for folder, described in ((tmp_path, whose), (tmp_path / "a", {}), (tmp_path / "b", {})):
        with EventRecorder("run", folder=folder, **described) as judge:
            judge.score("late", 0.5, "Fair")
        creator.send("POST", "/api/import", judge.path.read_bytes())
    outsider.send("POST", "/api/import", creator.get("/api/session/run/export").getvalue())
    rebuild(Session.objects.get(project=creator.project))
    for person in (creator, outsider):
        assert scores(person) == [("early", True, None, None), *[("late", 0.5, "Fair", None)] * 3]
        after = person.read("/api/session/run")
        assert (after["status"], after["durationMs"], after["missingEvents"]) == ("stopped", before["durationMs"], 0)


def test_each_member_has_one_thumb(creator, teammate, viewer, outsider, run):
    def press(person, thumb):
        return person.browser.post(f"/session/{run}/thumbs", {"thumb": thumb}).status_code

    assert [press(creator, "up"), press(creator, "up"), press(teammate, "up"), press(teammate, "down")] == [200] * 4
    assert [press(viewer, "up"), press(outsider, "up"), press(creator, "sideways")] == [403, 404, 400]
    assert scores(viewer, fields=("value", "author")) == [(True, "creator"), (False, "teammate")]
    assert "Good run" not in viewer.browser.get(f"/session/{run}").text
    press(creator, "none")
    assert scores(creator, fields=("name", "author")) == [("thumbs", "teammate")]


def test_an_inspect_scorer_may_give_several_values(creator):
    log = TRACES["inspect"]
    given = {"parts": {"value": {"a": 0.5, "b": True}}, "listed": {"value": ["C"], "explanation": "Why"}}
    [run] = imported(creator, log | {"samples": [log["samples"][0] | {"scores": given}]})
    expected = [("parts.a", 0.5, None, None), ("parts.b", True, None, None), ("listed.1", "C", "Why", None)]
    assert scores(creator, run.session["id"]) == expected


@needs_corpus
def test_each_sample_of_a_real_inspect_log_has_its_grade(creator):
    [path] = (SAMPLES / "cases/logs/inspect-eval").glob("*.eval")
    sessions = creator.send("POST", "/api/import", path.read_bytes()).json()["sessions"]
    assert Score.objects.count() == len(sessions) == 16
    [(name, value, comment, _)] = scores(creator, sessions[0]["id"])
    assert (name, f"GRADE: {value}" in comment) == ("model_graded_fact", True)


def test_a_programs_own_score_events_stay_in_its_log(creator):
    creator.record({"type": "score", "name": "level", "value": 3, "player": "red"})

    assert [(event["type"], event["player"]) for event in creator.events()] == [("score", "red")]
    assert creator.read("/api/session/run/scores")["scores"] == []
