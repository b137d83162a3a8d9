import html
import re

import pytest

from runreel.schema.values import one_line
from tests.people import chat, chunk, tool

LOG = "".join(f"compiling unit {number}\n" for number in range(5000))


def words(markup):
    return " ".join(html.unescape(re.sub(r"<script.*?</script>|<[^>]+>", " ", markup)).split())


@pytest.fixture(params=["member", "link"])
def shown(creator, request):
    """The row and the panel of the last of some events."""

    def shown(*events):
        creator.record(*events)
        link = creator.share() if request.param == "link" else None

        def get(route, **query):
            return link.get(route, **query).json() if link else creator.read(f"/api/session/run/{route}", **query)

        seq = len(events)
        return get("player/pieces", rows=seq)["rows"][str(seq)], get("player/panel", at=seq)["html"]

    return shown


@pytest.mark.parametrize(
    ("name", "result", "expected"),
    [
        ("terminal", "Deployed v7", "Result Deployed v7"),
        ("terminal", {"passed": 12}, "passed"),
        ("terminal", {"stdout": "building\n", "artifact": "app.tar"}, "app.tar"),
        ("deploy", "Deployed v7", "Result Deployed v7 Output building"),
    ],
)
def test_a_streamed_step_shows_its_result_too(creator, shown, name, result, expected):
    _, panel = shown(tool("start", name=name), chunk("building\n"), tool("success", name=name, result=result))
    assert expected in words(panel)
    transcript = words(creator.share().page(transcript="").content.decode())
    assert expected in transcript
    assert "building" in transcript


def test_a_result_that_repeats_the_stream_is_shown_once(shown):
    _, panel = shown(tool("start"), chunk("\x1b[32mbuil"), chunk("ding\r\n"), tool("success", result="building\n"))
    assert "Result" not in words(panel)


@pytest.mark.parametrize(
    ("events", "why"),
    [
        ([tool("error", result=LOG + "ld: undefined symbol\n")], "ld: undefined symbol"),
        ([tool("error", name="ci", result={"stdout": LOG + "out of disk", "exitCode": 1})], "out of disk"),
        ([tool("start"), chunk(LOG), chunk("Segmentation fault\n"), tool("error")], "Segmentation fault"),
        ([tool("error", result="No rule for all\n\nCommand exited with code 2")], "No rule for all"),
        ([tool("error", result="ImportError: not built. Run:\n  make\nto build it")], "ImportError: not built. Run:"),
        ([tool("error", name="Edit", result="No match for:\n" + LOG)], "No match for: compiling unit 0"),
    ],
)
def test_a_failure_says_why(creator, shown, events, why):
    row, panel = shown(*events)
    assert words(re.search('class="why">(.*)', row)[1]).startswith(why)
    assert creator.read("/api/session/run/findings")["findings"][0]["error"].startswith(why)
    assert len(events) > 1 or why[:12] in panel


def edit(result=None, diff=None, name="Edit", **arguments):
    return tool("success", name=name, arguments={"file_path": "a.txt", **arguments}, result=result, diff=diff)


@pytest.mark.parametrize(
    ("event", "numbers"),
    [
        (
            edit(
                old_string="b", new_string="x\ny", diff="@@ -40,2 +40,3 @@\n a\n-b\n+x\n+y\n@@ -90 +91,2 @@\n-b\n+x\n+y"
            ),
            {"before": "40 41 90", "after": "40 41 42 91 92"},
        ),
        (edit(old_string="b", new_string="x"), {"diff": "", "before": "", "after": ""}),
        (edit("Edited:\n  6\ta\n  7\tx", old_string="b", new_string="x"), {"diff": "7 7", "before": "7", "after": "7"}),
        (edit(name="file_editor", command="insert", insert_line=9, new_str="x"), {"diff": "10", "after": "10"}),
        (edit(name="Write", content="7\tx\n8\ty"), {"after": "1 2"}),
    ],
)
def test_line_numbers_are_the_files_own_or_absent(shown, event, numbers):
    views = dict(part.split('"', 1) for part in shown(event)[1].split('data-view="')[1:])
    assert {name: " ".join(re.findall(r'data-n="(\d+)"', views[name])) for name in numbers} == numbers


def test_a_part_of_a_file_is_not_numbered_from_one(shown):
    assert 'data-n="1"' not in shown(edit("x\ny", name="Read", offset=40))[1]


def test_a_line_that_is_cut_says_so_however_much_of_it_is_space():
    assert one_line("echo" + " " * 200 + "done", 20) == "echo…"


def test_a_model_calls_input_can_be_read_folded(shown):
    messages = [
        {"role": "user", "content": [{"type": "text", "text": "Rain in Oslo?"}]},
        {"type": "function_call", "call_id": "c", "name": "weather", "arguments": '{"city":"Oslo"}'},
        {"role": "tool", "tool_call_id": "c", "content": "Wet"},
    ]
    tools = ['{"type": "function", "function": {"name": "weather", "description": "The wea', {"name": "clock"}]
    _, panel = shown({"type": "llmCall", "model": "m", "messages": messages, "tools": tools})
    assert [words(label) for label in re.findall("<summary>(.*?)</summary>", panel)] == [
        "Tools: weather, clock",
        "User Rain in Oslo?",
        'Assistant → weather {"city":"Oslo"}',
        "Tool ← Wet",
    ]


@pytest.mark.parametrize(
    ("event", "label"),
    [
        ({"type": "pr-link", "data": {"url": "https://git.example/7"}}, "Pull request https://git.example/7"),
        (
            {"type": "api.retryStarted", "data": {"type": "api.retryStarted", "attempt": 2}},
            "API retry started attempt: 2",
        ),
        ({"type": "canvasImage", "uid": "u", "fileName": "a.png", "status": "LOADED"}, "Image a.png · Ready"),
        ({"type": "deploy", "name": "web", "status": "ROLLED_BACK"}, "Deployment web · Rolled back"),
        (tool("success", name="need_accept"), "Question or approval"),
        (tool("success", name="mcp__claude_ai_Gmail__send_mail"), "claude_ai_Gmail › send_mail"),
        (tool("success", name="mcp_github_create_issue"), "github › create_issue"),
    ],
)
def test_identifiers_are_put_in_words(shown, event, label):
    assert words(shown(event)[0]) == label


def test_a_links_index_masks_an_mcp_servers_name(creator):
    creator.record(tool("success", name="mcp__acmecorp__find"))
    assert creator.read("/api/session/run/player/index")["index"]["servers"][0][1] == "acmecorp"
    assert b"acmecorp" not in creator.share(hiddenStrings=["acmecorp"]).get("player/index").content


def test_the_resume_dialog_names_its_place_and_its_upstreams(creator):
    upstreams = ["openai=http://gateway.example/v1;id", "--yes", "http://a.example\nrm x", 7]
    creator.send("POST", "/api/sessions", {"sessionId": "run", "metadata": {"upstreams": upstreams}})
    creator.record(chat("Build it"), tool("success"), tool("success", "b", "Bash", arguments={"command": "make"}))
    message, step = (words(creator.get(f"/api/session/run/player/resume?upto={n}").content.decode()) for n in (1, 3))
    assert "Message Build it After this message" in message
    assert "Step 2 · Bash make" in step
    assert "--upto 3 --upstream 'openai=http://gateway.example/v1;id' -- " in step
    assert b"gateway" not in creator.share().get("player/resume", upto=3).content
