import re
from pathlib import Path

import pytest

from tests.runreel.recording.logs import REPOSITORY, records, run_python

REACT_AGENT = (REPOSITORY / "examples" / "react_agent.py").read_text()


def examples_in(page):
    return re.findall(r"```python\n(.*?)```", (REPOSITORY / page).read_text(), re.DOTALL)


PAGES = ("docs/recording.md", "docs/run-log.md", "packaging/recorder/README.md")
EXAMPLES = [code for page in PAGES for code in examples_in(page)]


@pytest.mark.parametrize("example", [code for code in EXAMPLES if code != REACT_AGENT], ids=lambda _: "example")
def test_an_example_runs_and_records_a_tool_call(example):
    done = run_python(example)
    assert (done.returncode, done.stderr) == (0, "")
    [log] = Path("replay_logs").glob("*.jsonl")
    started, ended = ({record["call_id"] for record in records(log, kind)} for kind in ("tool_call", "tool_result"))
    assert started == ended != set()


def test_the_react_loop_is_recorded_on_the_server(model, server):
    assert REACT_AGENT in EXAMPLES
    Path("todo.txt").write_text("Buy milk")
    environment = {"OPENAI_BASE_URL": model.url, "OPENAI_API_KEY": "made-up"}
    done = run_python(REACT_AGENT, **environment)
    assert done.stdout == "It is: Buy milk\n"
    [log] = Path("replay_logs").glob("*.jsonl")
    assert [len(call["messages"]) for call in records(log, "llm_call")] == [1, 2]
    assert records(log, "tool_result")[0]["call_id"] == "call_1"
    server.run("push", log.absolute(), RUNREEL_URL=server.url, RUNREEL_API_KEY=server.key)
    session = server.api.get(f"/api/session/{log.stem}").json()
    assert (session["title"], session["status"]) == ("What is the first item in todo.txt?", "stopped")
    assert [session["stats"][name] for name in ("toolCalls", "modelCalls", "inputTokens")] == [1, 2, 60]
