"""The summary, the overview's parts and the patch, for members and through links."""

import json
import re

import pytest
from click.testing import CliRunner

from runreel.cli.show import show
from tests.people import chat, tool
from tests.running import CORPUS, needs_corpus

SUMMARY = "/api/session/run/summary"


def at(second, event):
    return event | {"timestamp": 1_750_000_000_000 + second * 1000}


def model(tokens, **fields):
    return {"type": "llmCall", "model": "m", "usage": {"inputTokens": tokens, "costUsd": 0.5}, **fields}


def write(action, path, content, status="success"):
    return tool(status, action, "Write", arguments={"file_path": path, "content": content})


def edit(action, path, old, new):
    return tool("success", action, "Edit", arguments={"file_path": path, "old_string": old, "new_string": new})


def story():
    return [
        at(0, chat("Add a greeting")),
        at(4, model(9000, durationMs=4000)),
        at(4, write("a", "/work/hi.py", "one\ntwo\n")),
        at(4, write("b", "/work/refused.py", "no\n", "error")),
        at(4, tool("start", "c", "Task", arguments={"description": "Check it"})),
        at(4, tool("start", "d", "Bash", parentActionId="c", agentId="x", arguments={"command": "make"})),
        at(10, tool("error", "d", "Bash", parentActionId="c", agentId="x", errorMsg="no rule")),
        at(10, tool("success", "c", "Task", result="It fails")),
        at(10, chat("## See [hi.py](/work/hi.py)\nand more", "assistant")),
        at(30, chat("Change it")),
        at(32, model(3000, durationMs=2000)),
        at(32, edit("e", "/work/hi.py", "two", "2\n3")),
        at(7232, {"type": "statusUpdate", "agentStatus": "stopped"}),
    ]


def picked(records, *names):
    return [tuple(record[name] for name in names) for record in records]


def test_the_figures_of_a_run(creator):
    creator.record(*story())

    summary = creator.read(SUMMARY)

    assert picked(summary["turns"], "seq", "prompt", "answer", "toolCalls", "failedToolCalls", "workMs", "costUsd") == [
        (1, "Add a greeting", "See hi.py", 4, 2, 10_000, 0.5),
        (10, "Change it", "", 1, 0, 2000, 0.5),
    ]
    assert picked(summary["turns"][0]["subagents"], "prompt", "answer", "toolCalls") == [("Check it", "It fails", 1)]
    assert picked(summary["files"], "path", "status", "added", "removed") == [("/work/hi.py", "added", 3, 0)]
    assert picked([summary["time"]], "modelMs", "toolsMs", "waitingMs", "idleMs") == [(6000, 6000, 20_000, 7_200_000)]
    assert picked(summary["context"], "seq", "inputTokens", "compacted") == [(2, 9000, False), (11, 3000, True)]
    assert picked(summary["findings"], "kind", "tool") == [("failure", "Write"), ("failure", "Bash")]
    patch = creator.get("/api/session/run/export?format=patch").getvalue().decode()
    assert patch.endswith("--- /dev/null\n+++ b/hi.py\n@@ -0,0 +1,3 @@\n+one\n+2\n+3\n")


def test_the_command_gives_the_same_with_no_server(creator, tmp_path):
    creator.record(*story())
    log = tmp_path / "run.jsonl"
    log.write_bytes(creator.get("/api/session/run/export").getvalue())

    def printed(*options):
        return CliRunner().invoke(show, [str(log), "--summary", *options], catch_exceptions=False)

    assert json.loads(printed("--json").stdout) == creator.read(SUMMARY)
    assert "Add a greeting  (4 steps, 2 failed, 10.0 s, $0.50)" in printed().stdout
    assert "takes no filter" in printed("--failed").stderr


def test_a_wait_for_permission_to_write_is_not_slow(creator):
    creator.record(at(0, write("a", "a.py", "x", "start")), at(300, tool("success", "a", "Write")))

    summary = creator.read(SUMMARY)

    assert (summary["findings"], summary["time"]["waitingMs"], summary["time"]["inferred"]) == ([], 300_000, True)


def test_a_link_sums_up_only_what_it_shows(creator):
    creator.record(*story())
    assert creator.read(SUMMARY)["files"][0]["added"] == 3

    clip = creator.add_link(firstStep=1, lastStep=1).get("summary").json()
    hiding = creator.add_link(hideFiles=True)

    assert (clip["turns"], clip["opening"]["toolCalls"], clip["context"], clip["files"][0]["added"]) == ([], 1, [], 2)
    assert picked([hiding.get("summary").json()], "files", "hiddenFileSteps", "turnCount") == [([], 2, 2)]
    assert b"file steps that this link hides (2)" in hiding.get("export", format="patch").getvalue()


def test_a_hidden_string_is_not_put_together_from_pieces(creator):
    creator.record(
        chat("Go"),
        write("a", "a.txt", "blue-whale\n"),
        edit("b", "a.txt", "whale", "heron"),
        tool("success", "c", "Bash", arguments={"command": "rm blue-'heron'"}),
        chat("It is `blue`-**heron**", "assistant"),
    )
    assert json.dumps(creator.read(SUMMARY)).count("blue-heron") == 3
    link = creator.share(hiddenStrings=["blue-heron"])

    replies = [link.get("summary"), link.get("export", format="patch"), link.get("export", format="html")]

    assert [b"blue-heron" in reply.getvalue() for reply in replies] == [False] * 3


def test_every_turn_and_file_can_be_reached_and_is_escaped(creator):
    turns = ([chat(f"<i>{n}"), write(str(n), f"<i>{n}.txt", "<i>\n")] for n in range(45))
    creator.record(*(event for turn in turns for event in turn))
    waiting, html = ["main"], ""

    while waiting:
        part = creator.read("/api/session/run/player/overview", part=waiting.pop())["html"]
        waiting += re.findall(r'data-(?:part|more)="([^"]+)"', part)
        html += part

    assert [html.count(f'class="{name}"') for name in ("turn", "file-diff", "listing")] == [45] * 3
    assert "<i>" not in html
    assert creator.get("/api/session/run/player/overview?part=other").status_code == 400


@needs_corpus
@pytest.mark.parametrize(
    ("name", "files"),
    [
        ("claude-code/v2.1.132-tool-errors.jsonl", []),
        # As in the patches that these two logs hold as their results.
        ("openhands/v0-eval-record-ponyc.json", [(1, 0, True)]),
        ("swe-agent/pydicom-1458.traj", [(3, 2, True)]),
    ],
)
def test_real_logs(name, files):
    expected = json.loads((CORPUS / "expected.json").read_text())[name]

    summary = json.loads(CliRunner().invoke(show, [str(CORPUS / name), "--summary", "--json"]).stdout)

    assert sum(turn["toolCalls"] for turn in summary["turns"]) == expected["tool_calls"]
    assert picked(summary["files"], "added", "removed", "inPatch") == files


@pytest.mark.parametrize(
    ("said", "shown"),
    [
        ("## **Done**, see [the `docs`](https://example.com)", "Done, see the docs"),
        ("Linted `**/*.py` and src/**/a/**", "Linted **/*.py and src/**/a/**"),
        ("2**10 is less than 2**11", "2**10 is less than 2**11"),
    ],
)
def test_an_answer_loses_only_the_signs_that_are_markdown(creator, said, shown):
    creator.record(chat(said, sender="user"), chat(said, sender="assistant"))

    assert picked(creator.read(SUMMARY)["turns"], "prompt", "answer") == [(said, shown)]


def test_a_finding_quotes_the_line_that_says_what_failed(creator):
    output = "collecting\n" + "test_ok PASSED\n" * 40 + "KeyError: 'price'\n"
    creator.record(tool("error", "a", "Bash", result=output))

    assert creator.read(SUMMARY)["findings"][0]["examples"][0]["error"] == "KeyError: 'price'"


def test_long_and_streamed_outputs_are_summed_up_whole(creator, tmp_path):
    streamed = {"type": "terminalUpdate", "actionId": "c", "content": "Building\r\nfatal: no disk\r\n"}
    events = [
        model(1000),
        tool("error", "a", "Bash", result="test_ok PASSED\n" * 9000 + "KeyError: 'price'\n"),
        tool("success", "b", "Read", result={"content": ["some words\n" * 4000]}),
        tool("start", "c", "shell"),
        streamed,
        tool("error", "c", "shell", exitCode=1),
        model(51_000),
    ]
    creator.record(*map(at, range(len(events)), events))
    (log := tmp_path / "run.jsonl").write_bytes(creator.get("/api/session/run/export").getvalue())

    summary = creator.read(SUMMARY)

    assert [group["examples"][0]["error"] for group in summary["findings"]] == ["KeyError: 'price'", "fatal: no disk"]
    assert [each["tokens"] // 1000 for each in summary["largestResults"]] == [37, 12]
    assert json.loads(CliRunner().invoke(show, [str(log), "--summary", "--json"]).stdout) == summary


def test_the_page_names_every_tool_and_tells_waiting_from_work(creator):
    others = (at(300, tool("success", str(n), f"tool_{n}")) for n in range(8))
    plans = (tool("success", f"p{ms}", "TodoWrite", durationMs=ms, result=ms) for ms in (20, 30, 21_000))
    creator.record(at(0, write("a", "a.py", "x", "start")), at(300, tool("success", "a", "Write")), *others)
    creator.record(*(at(330, event) for event in [*plans, tool("error", "m", "mcp__github__create_issue")]))

    html = creator.read("/api/session/run/player/overview", part="main")["html"]

    assert all(f">tool_{n}<" in html for n in range(8))
    assert html.count(">github › create_issue<") == 2
    assert "5:00 waiting for a person" in html
    assert picked(creator.read(SUMMARY)["findings"], "kind") == [("failure",)]
