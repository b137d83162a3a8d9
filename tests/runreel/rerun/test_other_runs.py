"""Runs that hold no provider's replies."""

import json
import os
from pathlib import Path

import pytest

from runreel import EventRecorder
from tests.runreel.rerun.agents import APIS, Agent, says

ARGUMENTS = {"path": "a.txt", "text": "Hello"}


def claude_code_log(folder):
    call = {"type": "tool_use", "id": "toolu_1", "name": "write", "input": ARGUMENTS | {"path": f"{folder}/a.txt"}}
    usage = {"model": "claude-sonnet-4-5", "usage": {"input_tokens": 100, "output_tokens": 5}}
    messages = [
        {"role": "user", "content": "Write a greeting."},
        {"role": "assistant", "id": "m1", "content": [{"type": "text", "text": "I will."}], **usage},
        {"role": "assistant", "id": "m1", "content": [call], **usage},
        {"role": "user", "content": [{"type": "tool_result", "tool_use_id": "toolu_1", "content": "Written."}]},
        {"role": "assistant", "id": "m2", "content": [{"type": "text", "text": "Done."}], **usage},
    ]
    head = {"sessionId": "s", "cwd": folder, "timestamp": "2026-01-01T00:00:00Z"}
    return "\n".join(
        json.dumps(head | {"type": each["role"], "uuid": f"u{at}", "parentUuid": at and f"u{at - 1}", "message": each})
        for at, each in enumerate(messages)
    )


def otlp_trace():
    call = {"role": "assistant", "parts": [{"type": "tool_call", "id": "c1", "name": "write", "arguments": ARGUMENTS}]}
    result = {"role": "tool", "parts": [{"type": "tool_call_response", "id": "c1", "response": "Written."}]}
    system, task, done = (
        {"role": role, "parts": [{"type": "text", "content": text}]}
        for role, text in (("system", "You write files."), ("user", "Write a greeting."), ("assistant", "Done."))
    )

    def span(number, sent, reply):
        fields = {"operation.name": "chat", "input.messages": json.dumps(sent), "output.messages": json.dumps([reply])}
        attributes = [{"key": f"gen_ai.{name}", "value": {"stringValue": value}} for name, value in fields.items()]
        times = {"startTimeUnixNano": f"179000000{number}000000000", "endTimeUnixNano": f"179000000{number}500000000"}
        return {"traceId": "ab" * 16, "spanId": f"{number:016}", "name": "chat", "attributes": attributes, **times}

    spans = [span(1, [system, task], call), span(2, [system, task, call, result], done)]
    return json.dumps({"resourceSpans": [{"scopeSpans": [{"spans": spans}]}]})


@pytest.mark.parametrize(("kind", "api"), list(zip(["imported", "otlp"] * 2, APIS, strict=True)))
def test_a_run_is_served_from_its_text_and_calls_with_a_warning(runs, tmp_path, kind, api):
    log = tmp_path / "log.jsonl"
    log.write_text(claude_code_log("/srv/old") if kind == "imported" else otlp_trace())
    rerun = runs.rerun(Agent(api, streams=True, result="Written."), run=log)
    assert (rerun.result, rerun.report, Path("a.txt").read_text()) == ("Done.", "", "Hello")
    assert "2 of its calls are served from their text and tool calls" in rerun.warnings[0]
    assert "- Written.\n    + Full." in runs.rerun(Agent(api, result="Full."), run=log).report
    assert "+ Write a greeting. Twice." in runs.rerun(Agent(api, task="Write a greeting. Twice."), run=log).report


def test_an_imported_run_goes_live_and_says_what_it_saved(runs, tmp_path):
    runs.last = str(tmp_path / "log.jsonl")
    Path(runs.last).write_text(claude_code_log("/srv/old"))
    rerun = runs.rerun(Agent("chat", result="Written."), says("chat", "Live."), upto=runs.seq_of_reply(1))
    assert (rerun.result, rerun.report) == ("Live.", "")
    assert rerun.savings.startswith("Reused 1 model call, which saved 100 tokens in, 5 out ($0.0004)")


def test_a_run_of_steps_alone_has_its_paths_moved_once_its_folder_is_named(runs, tmp_path):
    with EventRecorder() as recorder:
        recorder.start("Write a greeting.")
        for name in ("a.txt", "b.txt"):
            with recorder.tool("write", ARGUMENTS | {"path": f"{tmp_path}/first/{name}"}) as call:
                call.result = "Written."
        recorder.message("Done.")
    agent = Agent("chat", result="Written.")
    assert "--recorded-in" in runs.rerun(lambda urls: None, run=recorder.path).warnings[1]
    os.chdir(tmp_path / "second")
    rerun = runs.rerun(agent, run=recorder.path, recorded_in=f"{tmp_path}/first")
    assert (rerun.result, rerun.report, len(rerun.warnings)) == ("Done.", "", 1)
    assert sorted(path.relative_to(tmp_path).as_posix() for path in tmp_path.rglob("*.txt")) == [
        "second/a.txt",
        "second/b.txt",
    ]


def test_tokens_that_a_log_counts_after_a_reply_are_that_replys_and_unseen_steps_are_no_calls(runs):
    with EventRecorder() as recorder:
        recorder.start("Write a greeting.")
        step = {"tool": "write", "status": "success", "arguments": ARGUMENTS, "result": "Written."}
        recorder.record("toolUsed", actionId="outer", **step)
        recorder.record("toolUsed", actionId="inner", parentActionId="outer", unseen=True, **step)
        recorder.record("llmCall", callId="one", status="success", usage={"inputTokens": 10, "outputTokens": 1})
        recorder.message("Done.")
        recorder.record("llmCall", callId="two", status="success", usage={"inputTokens": 20, "outputTokens": 2})
    rerun = runs.rerun(Agent("chat", result="Written."), run=recorder.path)
    assert (rerun.result, rerun.report) == ("Done.", "")
    assert "saved 30 tokens in, 3 out" in rerun.savings
