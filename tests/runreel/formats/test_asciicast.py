import pytest

from tests.runreel.formats.samples import CAST_V2, CAST_V3, imported, upload


@pytest.mark.parametrize(("log", "status"), [(CAST_V2, "stopped"), (CAST_V3, "error")])
def test_output_keeps_its_pace_and_size_and_input_is_left_out(creator, log, status):
    assert "1 × typed input" in upload(creator, log)["warnings"][0]
    [run] = imported(creator, log)
    start = run.events[0]["timestamp"]
    chunks = run.of("terminalUpdate")
    assert [(each["timestamp"] - start, each["content"], each.get("cols"), each.get("rows")) for each in chunks] == [
        (0, "Password: ", 80, 24),
        (1000, "\r\n", None, None),
        (2000, "\x1b[32mok", 100, 30),
    ]
    assert "hunter2" not in str(run.events)
    assert (run.session["title"], run.session["status"]) == ("Terminal recording", status)


def test_recordings_with_the_same_header_stay_apart(creator):
    [first], [second] = imported(creator, CAST_V2), imported(creator, (*CAST_V2[:2], [1, "o", "other"]))
    assert first.session["id"] != second.session["id"]
