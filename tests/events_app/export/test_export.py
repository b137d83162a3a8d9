import json
import random
import zipfile
from io import BytesIO
from pathlib import Path

import atif
import pytest

from runreel.schema import blobrefs
from tests.browser.watching import tour
from tests.people import chat, chunk, data_uri, png, tool
from tests.running import CORPUS, needs_corpus

FIRST_FORMAT = Path(__file__).with_name("export-format-1.jsonl")


def exported(person, form, session="run"):
    response = person.get(f"/api/session/{session}/export", {"format": form})
    assert response.streaming
    return b"".join(response.streaming_content)


def state(person, session="run"):
    reply = person.read(f"/api/session/{session}/replay", whole="true")
    for name in ("id", "project", "createdAt", "updatedAt"):
        del reply["session"][name]
    refs = {ref[1] for ref in blobrefs.PATTERN.findall(json.dumps(reply))}
    files = {
        digest: b"".join(person.get(f"/api/session/{session}/blobs/{digest}").streaming_content) for digest in refs
    }
    return reply, person.steps(session), files


def random_run(chooser):
    history = [{"role": "user", "content": "x" * 40_000}]
    odd = [None, 9007199254740993, "北京\u2028", "\0", 1.5, {"a": [1]}, "long " * 9000, "password=hunter2hunter2"]
    makers = [
        lambda: chat(chooser.choice(odd), id=chooser.choice("abc")),
        lambda: tool(
            chooser.choice(["start", "success", "error"]), chooser.choice(["a", "b", None]), result=chooser.choice(odd)
        ),
        lambda: chunk("out\r\n"),
        lambda: tool("success", "shot", "browser", screenshot=data_uri(png(seed=chooser.randrange(2)))),
        lambda: {
            "type": "llmCall",
            "model": "gpt-4o",
            "messages": history * chooser.randrange(3),
            "usage": {"inputTokens": 7},
        },
        lambda: {"type": "canvas", "shapes": {"z": {"x": 1}, "aa": {"src": data_uri(png())}}},
        lambda: {"type": "statusUpdate", "agentStatus": chooser.choice(["stopped", "error"])},
    ]
    times = (1.75e12 + chooser.randrange(20) for _ in range(30))
    return [{"timestamp": time, "seq": seq * 2, **chooser.choice(makers)()} for seq, time in enumerate(times, 1)]


@pytest.mark.parametrize("form", ["jsonl", "zip"])
@pytest.mark.parametrize("seed", range(6))
def test_export_then_import_gives_the_same_session(creator, outsider, form, seed):
    creator.record(*random_run(random.Random(seed)))
    creator.send("PATCH", "/api/session/run", {"title": "Named", "tags": ["a"], "metadata": {"model": "x"}})
    before, export = state(creator), exported(creator, form)
    for person, is_new in ((outsider, True), (outsider, False), (creator, False)):
        reply = person.send("POST", "/api/import", export).json()
        assert (bool(reply["accepted"]), reply["warnings"]) == (is_new, [])
        assert state(person) == before


def test_an_export_in_the_first_format_still_opens(creator):
    assert creator.send("POST", "/api/import", FIRST_FORMAT.read_bytes()).json()["warnings"] == []
    reply, [step], files = state(creator, "format-1")
    assert (reply["session"]["title"], reply["session"]["status"], reply["lastSeq"]) == ("Kept", "stopped", 4)
    assert (step["arguments"], step["durationMs"], list(files.values())) == ({"command": "ls"}, 250, [b"notes"])


def test_a_newer_format_and_a_foreign_zip_are_refused_clearly(creator):
    foreign = BytesIO()
    with zipfile.ZipFile(foreign, "w") as archive:
        archive.writestr("photo.png", b"")
    for body, cause in (
        (b'{"runreelExport": 3}', "Upgrade Runreel"),
        (foreign.getvalue(), "not a Runreel export"),
        (b"PK\3\4", "zip"),
    ):
        response = creator.send("POST", "/api/import", body)
        assert (response.status_code, cause in response.json()["error"]["message"]) == (400, True)


@pytest.mark.parametrize("form", ["jsonl", "zip", "atif", "otlp"])
def test_a_links_export_hides_what_the_link_hides(creator, form):
    creator.record(*tour().values())
    export = b"".join(creator.share(hideTerminal=True, hideImages=True).get("export", format=form).streaming_content)
    if form == "zip":
        archive = zipfile.ZipFile(BytesIO(export))
        export, *files = map(archive.read, archive.namelist())
        assert [file[8:12] for file in files] == [b"WAVE"]
    assert b"main.o" in export
    assert b"make all" not in export
    assert b"image/png" not in export


def check_atif(creator, outsider, session):
    export = exported(creator, "atif", session)
    atif.Trajectory.model_validate_json(export)
    again = outsider.send("POST", "/api/import", export).json()["sessions"][0]["id"]
    before, after = (
        person.read(f"/api/session/{name}")["stats"] for person, name in ((creator, session), (outsider, again))
    )
    for figure in ("toolCalls", "failedToolCalls", "inputTokens", "outputTokens"):
        assert after[figure] == before[figure], figure


def test_atif_is_valid_and_keeps_the_totals(creator, outsider):
    check_atif(creator, outsider, creator.record(*tour().values()))
    creator.record(chunk("only output"), session="bare")
    atif.Trajectory.model_validate_json(exported(creator, "atif", "bare"))


@needs_corpus
@pytest.mark.parametrize("name", ["claude-code/v1.0.108-inline-sidechains.jsonl", "codex/v0.118-python-project.jsonl"])
def test_a_real_run_as_atif(creator, outsider, name):
    check_atif(
        creator, outsider, creator.send("POST", "/api/import", (CORPUS / name).read_bytes()).json()["sessions"][0]["id"]
    )


def test_the_command_exports_locally_and_from_a_server(server, tmp_path):
    server.api.post("/api/events", json={"sessionId": "to/export", **chat("Keep this")})
    local = server.run("export", "to/export").stdout
    assert "Keep this" in local
    server.run("export", "to/export", "-o", tmp_path / "run.jsonl", RUNREEL_URL=server.url, RUNREEL_API_KEY=server.key)
    assert (tmp_path / "run.jsonl").read_text().splitlines()[1:] == local.splitlines()[1:]
    assert "Keep this" in server.run("show", tmp_path / "run.jsonl").stdout
    assert "no session" in server.run("export", "other", check=False).stderr
