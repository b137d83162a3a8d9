import pytest

from tests.runreel.formats.samples import MANUS, MANUS_EVENTS, imported

SESSION = {"id": "task", "title": "A fix", "events": MANUS_EVENTS}
FRAMES = tuple({"id": "frame", "type": "event", "sessionId": "task", "event": event} for event in MANUS_EVENTS)


@pytest.mark.parametrize(
    ("log", "title"),
    [
        (MANUS, "A fix"),
        (MANUS["data"], "A fix"),
        (SESSION, "A fix"),
        ({"data": SESSION}, "A fix"),
        (FRAMES, "Fix it"),
        ([["message", {"data": frame}] for frame in FRAMES], "Fix it"),
        (MANUS_EVENTS, "Fix it"),
    ],
)
def test_every_envelope_gives_the_same_run(creator, log, title):
    [run] = imported(creator, log)
    assert (run.session["title"], run.session["externalId"] == "task") == (title, log is not MANUS_EVENTS)
    assert run.steps == [("terminal", "success"), ("text_editor", "success"), ("browser", "error")]
    assert "sandbox.invalid" not in str(run.events)
