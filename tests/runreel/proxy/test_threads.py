"""Subagents, side calls and failed steps, as coding agents' traffic shows them."""

import json

import pytest

from runreel.messages.message import ToolCall, ToolResult
from runreel.recording.providers.reports import outcome_of
from tests.runreel.proxy.upstream import CLIENT
from tests.runreel.recording.logs import records, story
from tests.runreel.recording.scripted import completion

TOOLS = [{"type": "function", "function": {"name": name}} for name in ("task", "read")]
ERRANDS = {"a": "Count the files in src.", "b": "Count the files in tests."}


class Conversation:
    def __init__(self, proxy, upstream, prompt, tools=TOOLS, **headers):
        self.proxy, self.upstream, self.tools, self.headers = proxy, upstream, tools, headers
        self.messages = [{"role": "user", "content": prompt}]

    def turn(self, words=None, **calls):
        """Each call is a tool's name and its arguments, under its id. Its result goes with the next turn."""
        asked = [
            {"id": at, "function": {"name": name, "arguments": json.dumps(given)}}
            for at, (name, given) in calls.items()
        ]
        self.upstream.reply(reply := completion(content=words, tool_calls=asked))
        body = {"model": "m", "messages": self.messages, "tools": self.tools}
        CLIENT.post(f"{self.proxy.openai}/chat/completions", json=body, headers=self.headers).raise_for_status()
        self.messages += [reply["choices"][0]["message"]]
        self.messages += [{"role": "tool", "tool_call_id": at, "content": "Done"} for at in calls]


@pytest.mark.parametrize("header", [None, "x-claude-code-agent-id"])
def test_parallel_subagents_are_each_under_their_own_step(header, upstream, proxy_to):
    proxy = proxy_to(upstream)
    main = Conversation(proxy, upstream, "Count the files.")
    main.turn(**{at: ("task", {"description": f"Agent {at}", "prompt": errand}) for at, errand in ERRANDS.items()})
    subagents = {
        at: Conversation(proxy, upstream, f"Task: {ERRANDS[at]}", **{header: at * 9} if header else {}) for at in "ba"
    }
    for at, subagent in subagents.items():
        subagent.turn(**{f"read_{at}": ("read", {})})
    for at, subagent in subagents.items():
        subagent.turn(f"Counted {at}")
    main.turn("Nine.")

    steps = {
        step["call_id"]: (step.get("agentId"), step.get("parentActionId"))
        for step in records(proxy.log(), "tool_result")
    }
    assert steps == {"read_a": ("Agent a", "a"), "read_b": ("Agent b", "b"), "a": (None, None), "b": (None, None)}
    assert [reply.get("parentActionId") for reply in records(proxy.log(), "llm_response")] == [None, *"baba", None]
    assert [chat["content"] for chat in records(proxy.log(), "chat")] == ["Count the files."]


@pytest.mark.parametrize(("agent", "asked"), [("opencode/1.19", "Give a title: Mend it."), ("mine", "Mend it.")])
def test_a_side_call_that_comes_first_does_not_hide_or_double_the_prompt(agent, asked, upstream, proxy_to):
    proxy = proxy_to(upstream)
    Conversation(proxy, upstream, asked, tools=[], **{"User-Agent": agent}).turn("A title")
    main = Conversation(proxy, upstream, "Mend it.", **{"User-Agent": agent})
    main.messages.insert(0, {"role": "user", "content": "<environment_context>Linux</environment_context>"})
    main.turn("Mended.")
    assert [text for who, text in story(proxy.log()) if who == "user"] == ["Mend it."]


def script(*texts):
    return [{"type": "input_text", "text": text} for text in texts]


@pytest.mark.parametrize(
    ("tool", "content", "ok", "code"),
    [
        ("run_shell_command", {"output": "Output: no\nExit Code: 2\nProcess Group PGID: 7"}, False, 2),
        (
            "run_shell_command",
            {"output": "Output: log\nExit Code: 2\nis in the log\nProcess Group PGID: 7"},
            True,
            None,
        ),
        ("read_file", {"output": "a log\nExit Code: 2"}, True, None),
        ("read_file", {"error": "No such file"}, False, None),
        ("bash", "no\n\nCommand exited with code 1", False, 1),
        ("exec", script("Script completed\nOutput:\n", '{"wall_time_seconds":0.1,"exit_code":3}'), False, 3),
        ("exec", script("Script completed\nOutput:\n", '{"wall_time_seconds":0.1,"exit_code":0}'), True, None),
        ("exec", script("Script failed\nOutput:\n", "Error"), False, None),
    ],
)
def test_a_failure_is_read_from_an_agents_own_closing_words(tool, content, ok, code):
    outcome = outcome_of(ToolCall("1", tool, {}), ToolResult("1", content, name=tool))
    assert (outcome["ok"], outcome.get("exitCode")) == (ok, code)
