import json
import subprocess
from itertools import permutations

import pytest

from runreel.analysis.calls import merge
from runreel.analysis.findings import step_findings
from runreel.analysis.outcomes import run_status_of, status_of
from runreel.analysis.pairing import Pairing
from runreel.analysis.tool_details import ToolDetails
from tests.people import tool

SAID = [{"type": "text", "text": "No such file"}]
FAILED_REPORTS = [
    *({name: 2} for name in ("exitCode", "exit_code", "returncode", "return_code", "exit_status")),
    {"exit_code": "-9"},
    {"stdout": "", "stderr": "no", "code": 127},
    {"output": "no", "metadata": {"exit_code": 1}},
    {"output": [{"stdout": "", "outcome": {"exit_code": code}} for code in (0, 1)]},
    {"content": SAID, "isError": True},
    {"content": SAID, "is_error": True},
    {"content": SAID, "isError": False, "structuredContent": {"exitCode": 1}},
    {"jsonrpc": "2.0", "result": {"content": SAID, "isError": True}},
]
SOUND_REPORTS = [
    {"exit_code": 0, "stderr": "error: failed"},
    {"exit_code": None},
    {"exit_code": True},
    {"code": 404},
    {"stdout": "", "status": 200},
    {"content": [{"type": "text", "text": 'Error: "isError": true'}], "isError": False},
    {"job": {"exit_code": 1}},
    [{"name": "job", "exit_code": 1}],
]


@pytest.mark.parametrize("form", [lambda report: report, json.dumps], ids=["object", "text"])
def test_a_result_says_by_its_fields_whether_the_call_failed(form):
    for reports, expected in ((FAILED_REPORTS, "error"), (SOUND_REPORTS, "success")):
        for report in reports:
            assert status_of(tool("success", result=form(report))) == expected, report


@pytest.mark.parametrize(
    ("fields", "expected"),
    [
        ({"exitCode": 2}, "error"),
        ({"exit_code": 2, "status": None}, "error"),
        ({"isError": True}, "error"),
        ({"result": "<returncode>1</returncode>\n<output>\nno</output>"}, "error"),
        ({"result": str(subprocess.CompletedProcess(["make"], 2, "", "no"))}, "error"),
        ({"result": str({"content": SAID, "isError": True})}, "error"),
        ({"result": "meta=None content=[TextContent(type='text', text='no')] isError=True"}, "error"),
        ({"result": "meta=None content=[TextContent(type='text', text='isError=True')] isError=False"}, "success"),
        ({"result": "Error: exit code 1, failed"}, "success"),
        ({"arguments": {"exit_code": 1}}, "success"),
        ({"exitCode": 0, "result": '{"exit_code": 1, "isError": true}'}, "success"),
        ({"tool": "text_editor", "result": '{"exit_code": 1}'}, "success"),
        ({"status": "fallback", "exitCode": 1}, "fallback"),
        ({"status": "Completed", "errorMsg": "no"}, "error"),
        ({"status": "TIMED_OUT"}, "error"),
        ({"status": "Cancelled"}, "error"),
        ({"status": "in-progress"}, "running"),
        ({"status": "Awaiting approval"}, "waiting"),
        ({"status": ["failed"]}, "success"),
    ],
)
def test_a_steps_status(fields, expected):
    assert status_of(tool("success") | fields) == expected


@pytest.mark.parametrize(
    ("fields", "expected"),
    [
        *(({"agentStatus": word}, "error") for word in ("failed", "FAILED", "timeout", "error")),
        *(({"agentStatus": word}, "stopped") for word in ("Completed", "done", "cancelled", "stopped")),
        ({"agentStatus": "input-required"}, "waiting"),
        ({"agentStatus": "stopped", "status": "failed"}, "error"),
        ({"agentStatus": "done", "exitCode": 1}, "error"),
        ({"status": "done"}, "stopped"),
        ({"agentStatus": "pondering"}, None),
        ({"agentStatus": {}}, None),
    ],
)
def test_a_runs_status(fields, expected):
    assert run_status_of({"type": "statusUpdate", **fields}) == expected


def test_an_mcp_error_reads_as_its_words():
    event = tool("success", result=json.dumps({"content": SAID, "isError": True}), seq=1, timestamp=1)
    assert ToolDetails(merge([event])).error == "No such file"


def timed(*statuses):
    return [tool(status, id=str(at), timestamp=60_000 * at) for at, status in enumerate(statuses, 1)]


def calls_from(events):
    pairing = Pairing()
    for seq, event in enumerate(events, 1):
        event["seq"] = seq
        pairing.place(event)
    return list(pairing.calls.values())


@pytest.mark.parametrize(
    ("statuses", "status", "ms"),
    [
        (("start", "waiting"), "waiting", None),
        (("start", "waiting", "start"), "running", None),
        (("start", "waiting", "success"), "success", None),
        (("start", "waiting", "start", "error"), "error", 60_000),
        (("start", "waiting", "start", "waiting"), "waiting", None),
        (("waiting", "start", "waiting", "start", "success"), "success", 60_000),
    ],
)
def test_a_step_that_pauses_stays_one_step(statuses, status, ms):
    [call] = calls_from(events := timed(*statuses))
    merged = merge(events)
    assert (call.status, call.duration_ms) == (merged["status"], merged["durationMs"]) == (status, ms)


def test_a_pause_joins_its_step_in_any_order():
    for order in permutations(timed("waiting", "start", "success")):
        assert [(call.status, call.duration_ms) for call in calls_from(order)] == [("success", 60_000)], order


def test_waiting_is_no_finding_and_its_id_can_be_used_again():
    assert step_findings(calls_from(timed("start", "waiting")), is_over=True) == []
    assert len(calls_from(timed("start", "waiting", "success", "start", "success"))) == 2
