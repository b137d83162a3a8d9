import io
import json

import pytest
from django.core.files.uploadedfile import SimpleUploadedFile

from runreel.formats.logfile import LogFile
from tests.running import CORPUS, needs_corpus
from tests.runreel.formats.importing import import_paths

TRANSCRIPTS = [
    "v1.0.108-inline-sidechains",
    "v2.1.132-tool-errors",
    "v2.1.29-image-compaction",
    "v2.1.63-subagent-file",
]
RUN = [
    {"run": "run", "seq": 1, "ts": "2025-03-04T10:00:00Z", "type": "run_started", "task": "查询\u2028天气"},
    {"run": "run", "seq": 2, "ts": "2025-03-04T10:00:05Z", "type": "tool_call", "tool": "shell"},
    {"run": "run", "seq": 3, "ts": "2025-03-04T10:00:04Z", "type": "tool_result", "tool": "shell", "result": "北京"},
]


def jsonl(records):
    return "".join(json.dumps(record, ensure_ascii=False) + "\n" for record in records).encode()


def line(name, second, role, content, parent=None, **fields):
    message = {"role": role, "content": content}
    if role == "assistant":
        message |= {
            "id": f"reply-{name}",
            "usage": {"input_tokens": 1, "cache_read_input_tokens": 9, "output_tokens": 2},
        }
    time = f"2025-03-04T10:00:{second:02}Z"
    return {
        "type": role,
        "uuid": name,
        "parentUuid": parent,
        "sessionId": "run",
        "timestamp": time,
        "message": message,
        **fields,
    }


def use(call, name, **arguments):
    return [{"type": "tool_use", "id": call, "name": name, "input": arguments}]


def result(call, text, **fields):
    return [{"type": "tool_result", "tool_use_id": call, "content": text, **fields}]


START = [line("1", 0, "user", "Fix it"), line("2", 1, "assistant", use("task", "Task", prompt="Look around"))]
SUBAGENT = [
    line("s1", 2, "user", "Look around", isSidechain=True),
    line("s2", 3, "assistant", use("ls", "Bash", command="ls"), "s1", isSidechain=True),
    line("s3", 4, "user", result("ls", "Exit code 2", is_error=True), "s2", isSidechain=True),
]
END = [line("3", 5, "user", result("task", "Nothing"))]
OWN_FILE = [record | {"agentId": "a1"} for record in SUBAGENT]
COPIES = [
    {
        "type": "progress",
        "parentToolUseID": "task",
        "data": {"type": "agent_progress", "agentId": "a1", "message": record},
    }
    for record in SUBAGENT
]
LAYOUTS = {
    "inline": {"run.jsonl": START + SUBAGENT + END},
    "nested": {"run.jsonl": START + END, "run/subagents/agent-a1.jsonl": OWN_FILE},
    "beside": {"run.jsonl": START + END, "agent-a1.jsonl": OWN_FILE},
    "copied": {"run.jsonl": START + COPIES + END, "run/subagents/agent-a1.jsonl": OWN_FILE},
}


def upload(person, data):
    return person.send("POST", "/api/import", data).json()


def assert_as_expected(name, session):
    expected = json.loads((CORPUS / "expected.json").read_text())[f"claude-code/{name}.jsonl"]
    figures = [session["stats"][field] for field in ("toolCalls", "failedToolCalls", "inputTokens", "outputTokens")]
    assert figures == [
        expected[field] for field in ("tool_calls", "failed_tool_calls", "input_tokens", "output_tokens")
    ]
    assert expected["first_user_text"] in session["title"]
    assert session["status"] == "stopped"


@needs_corpus
@pytest.mark.parametrize("name", TRANSCRIPTS)
def test_a_real_transcript_gives_its_known_figures(creator, name):
    data = (CORPUS / "claude-code" / f"{name}.jsonl").read_bytes()
    [session] = upload(creator, data)["sessions"]
    assert upload(creator, data)["accepted"] == 0
    assert_as_expected(name, creator.read(f"/api/session/{session['id']}"))


@needs_corpus
@pytest.mark.parametrize("where", ["local", "remote"])
@pytest.mark.slow
def test_the_command_imports_real_transcripts(server, where):
    key = server.new_key("--project", where)
    environment = {"RUNREEL_URL": server.url, "RUNREEL_API_KEY": key} if where == "remote" else {}
    paths = [CORPUS / "claude-code" / f"{name}.jsonl" for name in TRANSCRIPTS]
    printed = server.run("import", *paths, "--project", where, **environment).stdout.split()
    with server.client(key) as api:
        for name, url in zip(TRANSCRIPTS, [word for word in printed if word.startswith(server.url)], strict=True):
            assert_as_expected(name, api.get(url.replace("/session/", "/api/session/")).json())


@pytest.mark.parametrize("named", ["run.jsonl", "."])
@pytest.mark.parametrize("layout", LAYOUTS)
def test_a_subagent_is_counted_once_under_its_call(creator, tmp_path, layout, named):
    for name, records in LAYOUTS[layout].items():
        (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / name).write_bytes(jsonl(records))
    import_paths(creator, tmp_path / named)

    steps = [(step["toolName"], step["status"], step["parentActionId"]) for step in creator.steps()]
    assert steps == [("Task", "success", None), ("Bash", "error", "task")]
    session = creator.read("/api/session/run")
    assert (session["title"], list(session["stats"].values())[:6]) == ("Fix it", [8, 2, 1, 2, 20, 4])


def test_a_longer_copy_adds_only_what_is_new(creator):
    upload(creator, jsonl(START))
    reply = creator.post("/api/import", {"file": SimpleUploadedFile("any", jsonl(START + END))}).json()
    assert (reply["format"], reply["accepted"], reply["duplicates"]) == ("Claude Code", 1, 3)


@pytest.mark.parametrize(
    "data",
    [
        jsonl(RUN),
        b"\xef\xbb\xbf" + jsonl(RUN).replace(b"\n", b"\r\n\r\n"),
        jsonl(RUN).strip(),
        json.dumps(RUN, indent=2).encode(),
        jsonl(RUN).decode().replace("\n", "\r\n").encode("utf-16"),
        jsonl(RUN).decode().encode("utf-16-be"),
    ],
    ids=["plain", "windows", "no last newline", "array", "powershell", "utf-16 with no mark"],
)
def test_a_run_log_is_read_in_file_order(creator, data):
    assert upload(creator, data)["warnings"] == []
    events = creator.events()
    assert [event["clientSeq"] for event in events] == [1, 2, 3]
    assert events[0]["content"] == "查询\u2028天气"
    assert events[2]["timestamp"] - events[2]["sourceTimestamp"] == 1000


def test_only_a_torn_line_is_lost(creator):
    reply = upload(creator, jsonl(RUN)[:-4])
    assert (reply["accepted"], reply["warnings"]) == (2, ["Line 3 is not readable UTF-8 JSON and was left out."])


def test_a_growing_log_waits_for_the_end_of_its_line():
    log, data = LogFile(), jsonl(RUN)
    seqs = [[event["seq"] for event in log.read(io.BytesIO(part), growing=True)] for part in (data[:-4], data, data)]
    assert seqs == [[1, 2], [3], []]


@pytest.mark.parametrize("data", [b"", b"a,b\n1,2\n", b'{"hello": 1}', b"\x89PNG\0"])
def test_an_unknown_file_is_refused_with_the_known_formats(creator, data):
    assert "Codex CLI, Claude Code" in upload(creator, data)["error"]["message"]
