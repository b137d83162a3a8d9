import pytest
from click.testing import CliRunner

from runreel import EventRecorder, filter_events
from runreel.cli.show import show


def break_down():
    raise ValueError("no such row")


def test_an_exception_is_recorded_and_shown_with_where_it_was_raised(tmp_path):
    recorder = EventRecorder(folder=tmp_path)
    with pytest.raises(ValueError, match="no such row"), recorder, recorder.model_call("m"), recorder.tool("lookup"):
        break_down()

    failures = filter_events(recorder.path, failed=True)
    assert [record["type"] for record in failures] == ["tool_result", "llm_response", "run_error"]
    assert all("in break_down" in record["traceback"] for record in failures)
    assert CliRunner().invoke(show, [str(recorder.path), "--failed"]).output.count("in break_down") == 3


def test_a_wait_for_approval_is_part_of_its_step(tmp_path):
    with EventRecorder(folder=tmp_path) as recorder, recorder.tool("refund", {"order": 7}) as call, call.waiting():
        paused = CliRunner().invoke(show, [str(recorder.path)]).output
    assert "refund (waiting for approval) order: 7" in paused
    assert "never returned" not in paused + CliRunner().invoke(show, [str(recorder.path)]).output
    assert len(filter_events(recorder.path, waiting=True)) == 1
