"""Freezes a release: has it store made-up runs, and keeps what it wrote, what it answered and what it offered.

    python -m tests.release.make_fixtures RELEASE/.venv/bin/runreel tests/release/version_N

A folder is made once and never again, since ids, keys and times differ from run to run.
"""

import argparse
import gzip
import json
import os
import re
import shutil
import subprocess
import tempfile
from pathlib import Path
from typing import Any
from zipfile import ZIP_DEFLATED, ZipFile

import httpx

from tests.release import story, surface
from tests.release.answers import all_that_a_link_shows, ask, comparable, link_route, without
from tests.release.story import Record
from tests.running import PASSWORD, Server, eventually

_READING = ("replay?whole=true", "steps", "comments", "canvas", "findings", "model-calls", "messages")
_SEARCHES = ("quillwort", "tamarind", "zeppelin", "pangol", "北京", "walnuts", '"past the clover"', story.SCRUBBED)
_KEYS = {
    "owner": "--project team --user alice",
    "member": "--project team --user bob",
    "reader": "--project team --user bob --scope read",
    "revoked": "--project team --user bob",
    "outsider": "--project archive --user carol",
    "copies": "--project copies",
    "empty": "--project empty",
}
_LOG_COMMANDS = ("show --json", "show --failed --json", "resume --format anthropic --upto 9", "stats --json")
_LOG_CALLS = (
    ("filter_events", {"etype": "tool_result"}),
    ("filter_events", {"tool": "shell"}),
    ("filter_events", {"failed": True}),
    ("rebuild_messages", {}),
    ("rebuild_messages", {"upto_seq": 7, "format": "anthropic", "continue_message": "Go on."}),
)

# What the API cannot do.
_ADD_USERS = f"""
from django.contrib.auth.models import User
for name in ("alice", "bob", "carol"):
    User.objects.create_user(name, password={PASSWORD!r})
"""
_CONFIGURE = f"""
from django.apps import apps
projects, keys = (apps.get_model("sessions_app", name).objects for name in ("Project", "ApiKey"))
projects.filter(name="team").update(redaction_patterns={story.PROJECT_PATTERN!r})
projects.filter(name="archive").update(retention_days=1, allow_sharing=False)
keys.filter(name="revoked").update(revoked=True)
"""
_EXPIRE_LINK = """
from django.apps import apps
apps.get_model("sharing_app", "ShareLink").objects.filter(label="expired").update(expires_at="2025-07-01T00:00:00Z")
"""
_HASH_MIGRATIONS = """
import hashlib, inspect, json
from django.db.migrations.loader import MigrationLoader
print(json.dumps({
    f"{app}.{name}": hashlib.sha256(inspect.getsource(inspect.getmodule(migration)).encode()).hexdigest()
    for (app, name), migration in sorted(MigrationLoader(None).disk_migrations.items()) if app.endswith("_app")
}))
"""


def shell(server: Server, code: str) -> str:
    return server.run("manage", "shell", "--verbosity", "0", "--command", code).stdout


def python(server: Server, *arguments: object, **environment: str) -> str:
    command = [server.python, "-P", *map(str, arguments)]
    return subprocess.check_output(command, env=server.environment | environment, cwd=server.folder, text=True)


def send(client: httpx.Client, method: str, path: str, body: Any = None, **options: Any) -> Any:
    reply = client.request(method, path, json=body, **options).raise_for_status().json()
    assert not reply.get("rejected"), reply
    return comparable(reply, str(client.base_url).rstrip("/"))


def record_runs(server: Server, keys: Record) -> Record:
    """Returns the bodies that were sent, by route. The late step is not yet among them."""
    owner, member, outsider = (server.client(keys[name]) for name in ("owner", "member", "outsider"))
    described = {"title": "The orchard", "tags": [story.MARKERS["tag"]], "metadata": {"rows": 50}, "pinned": True}
    send(owner, "POST", "/api/sessions", {"sessionId": "v1-orchard", **described})
    upload = {"content": story.picture(2), "headers": {"Content-Type": "image/png"}}
    uploaded = send(owner, "POST", "/api/session/v1-orchard/blobs", **upload)["ref"]
    sent = {"/api/events": [*story.orchard(uploaded), *story.other_runs()], "/v1/traces": story.trace()}
    for path, body in sent.items():
        send(owner, "POST", path, body)
    send(owner, "PATCH", "/api/session/v1-meadow", {"continues": {"sessionId": "v1-orchard", "seq": 10}})
    send(owner, "POST", "/api/session/v1-orchard/scrub", {"text": story.SCRUBBED})
    send(member, "POST", "/api/session/v1-orchard/comments", {"seq": 6, "text": "It smells of bergamot."})
    send(owner, "POST", "/api/session/v1-orchard/comments", {"seq": 15, "text": "Nightjar asked for this. 好"})
    send(owner, "POST", "/api/session/v1-spare/comments", {"seq": 2, "text": "No longer needed."})
    send(outsider, "POST", "/api/sessions", {"sessionId": "v1-pinned", "pinned": True})
    send(outsider, "POST", "/api/events", story.pinned_run())
    return sent


def share(server: Server, owner: httpx.Client) -> tuple[Record, Record]:
    """The links that work and those that have ended, by name."""
    route = "/api/session/v1-orchard/links"
    live = {
        name: send(owner, "PUT", f"/api/session/{session}/share", settings)["url"]
        for name, (session, settings) in story.MAIN_LINKS.items()
    }
    live |= {name: send(owner, "POST", route, {"label": name, **it})["url"] for name, it in story.EXTRA_LINKS.items()}
    ended = {"rotated": live["shared"], "keyless": live["shared"].partition("?")[0]}
    live["shared"] = send(owner, "POST", "/api/session/v1-orchard/share/rotate")["url"]
    ended["expired"] = send(owner, "POST", route, {"label": "expired"})["url"]
    shell(server, _EXPIRE_LINK)
    send(owner, "PUT", "/api/session/v1-spare/share", {"mode": "shared"})
    return live, ended


def answers_to(client: httpx.Client, paths: list[str]) -> Record:
    # Sentences for people may be reworded, and a link's views go up as it is tested.
    return {path: without(ask(client, path), "warnings", "message", "views", "snippet") for path in paths}


def blobs_of(client: httpx.Client, session: str) -> list[str]:
    replay = client.get(f"/api/session/{session}/replay").text
    return [f"blobs/{digest}" for digest in sorted(set(re.findall(r"sha256,([0-9a-f]{64})", replay)))]


def session_answers(client: httpx.Client, session: str, *more_routes: str) -> Record:
    routes = [*_READING, *blobs_of(client, session), *more_routes]
    return answers_to(client, [f"/api/session/{session}/{route}" for route in routes])


def link_answers(server: Server, owner: httpx.Client, link: str) -> Record:
    session = link.partition("?")[0].rpartition("/")[2]
    with httpx.Client(base_url=server.url) as outsider:
        whole = ask(outsider, link_route(link, "replay"))
        withheld = set(range(1, ask(owner, f"/api/session/{session}/replay")["lastSeq"] + 1))
        withheld -= {event["seq"] for event in whole["events"]}
        routes = [*_READING, *blobs_of(owner, session), *(f"events/{seq}" for seq in sorted(withheld))]
        answers = answers_to(outsider, [link_route(link, route) for route in routes])
    shown = all_that_a_link_shows(server, link, answers)
    held = "".join(owner.get(f"/api/session/{session}/{route}").text for route in _READING)
    hidden = [word for word in story.MARKERS.values() if word in held and word not in shown]
    return {"url": link, "hidden": hidden, "answers": answers}


def keep_run_log(server: Server, key: str, output: Path) -> Record:
    python(server, Path(__file__).with_name("sample_agent.py"), RUNREEL_LOG_DIR=str(server.folder))
    log = shutil.copy(server.folder / "v1-log.jsonl", output / "run_log.jsonl")
    server.run("push", "v1-log.jsonl", RUNREEL_URL=server.url, RUNREEL_API_KEY=key)
    commands = {}
    for command in _LOG_COMMANDS:
        printed = server.run(*command.split(), log).stdout
        values = map(json.loads, printed.splitlines() if command.startswith("show") else [printed])
        commands[command] = without(list(values), "warnings")
    calls = []
    for function, arguments in _LOG_CALLS:
        code = f"import json, runreel; print(json.dumps(runreel.{function}({str(log)!r}, **{arguments!r})))"
        calls.append([function, arguments, json.loads(python(server, "-W", "ignore", "-c", code))])
    return {"commands": commands, "calls": calls}


def keep_exports(owner: httpx.Client, copies: httpx.Client, output: Path) -> None:
    for format in ("jsonl", "zip"):
        export = owner.get(f"/api/session/v1-orchard/export?format={format}").raise_for_status().content
        send(copies, "POST", "/api/import", content=export)
        if format == "zip":
            (output / "export.zip").write_bytes(export)
        else:
            (output / "export.jsonl.gz").write_bytes(gzip.compress(export))


def keep_data_folder(server: Server, output: Path) -> None:
    server.process.terminate()
    server.process.wait()
    server.sql("PRAGMA wal_checkpoint(TRUNCATE)")
    data = server.folder / "data"
    with ZipFile(output / "data_folder.zip", "w", ZIP_DEFLATED, compresslevel=9) as archive:
        for path in sorted(data.rglob("*")):
            if path.is_file() and path.name != "address":
                archive.write(path, path.relative_to(data))


def freeze(server: Server, output: Path) -> Record:
    shell(server, _ADD_USERS)
    keys = {name: server.run("key", "create", name, *it.split()).stdout.strip() for name, it in _KEYS.items()}
    shell(server, _CONFIGURE)
    owner = server.client(keys["owner"])
    sent = record_runs(server, keys)
    live, ended = share(server, owner)
    send(owner, "POST", "/api/events", story.late_step())
    sent["/api/events"] += story.late_step()
    (output / "sent.json.gz").write_bytes(gzip.compress(json.dumps(sent).encode()))
    run_log = keep_run_log(server, keys["owner"], output)
    keep_exports(owner, server.client(keys["copies"]), output)
    server.wait_until_idle()
    eventually(lambda: live["public"] in owner.get("/explore?q=clover").text)

    more_routes = {
        "v1-orchard": ("replay", "events/20", "events/21", "share", "links", "messages?format=anthropic&upto=14"),
        "v1-meadow": ("share",),
        "v1-trace": (),
        "v1-log": (),
    }
    expected = {
        "password": PASSWORD,
        "keys": keys,
        "migrations": json.loads(shell(server, _HASH_MIGRATIONS)),
        "sessions": {name: session_answers(owner, name, *routes) for name, routes in more_routes.items()},
        "searches": answers_to(owner, [f"/api/search?q={words}" for words in _SEARCHES]),
        "links": {name: link_answers(server, owner, link) for name, link in live.items()},
        "ended links": ended,
        "run log": run_log,
    }
    server.run("backup", output / "backup.zip")
    keep_data_folder(server, output)

    # What this release makes of the rest of a run is what a later one must make of it.
    server.start()
    send(owner, "POST", "/api/events", story.rest_of_paused_run())
    answers = without(session_answers(owner, "v1-paused"), "updatedAt", "costUsd")
    return expected | {"paused run": {"rest": story.rest_of_paused_run(), "answers": answers}}


def as_lines(value: Any, depth: int = 0) -> str:
    """JSON with a line for each field of an object or item of a list, down to events, which get one line each."""
    flat = json.dumps(value, ensure_ascii=False, separators=(",", ":"))
    if len(flat) < 600 or not isinstance(value, dict | list):
        return flat
    indent = "\n" + " " * (depth + 1)
    if isinstance(value, list):
        return "[" + ",".join(indent + as_lines(item, depth + 1) for item in value) + "]"
    fields = (f"{json.dumps(name, ensure_ascii=False)}:{as_lines(item, depth + 1)}" for name, item in value.items())
    return "{" + ",".join(indent + field for field in fields) + "}"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("runreel", type=Path, help="the release's command, in its virtual environment")
    parser.add_argument("output", type=Path, help="a new folder")
    arguments = parser.parse_args()
    output = arguments.output.absolute()
    if output.exists():
        parser.error(f"{output} exists, and a frozen release is never made again.")
    Server.python = str(arguments.runreel.absolute().with_name("python"))
    # The caller's own installation must stay out of this.
    for name in list(os.environ):
        if name.startswith("RUNREEL_") or name in ("REDIS_URL", "TEST_DATABASE_URL", "PYTHONPATH"):
            del os.environ[name]
    with tempfile.TemporaryDirectory() as scratch:
        draft = Path(scratch, "fixtures")
        draft.mkdir()
        server = Server(Path(scratch, "stored"))
        try:
            (draft / "expected.json").write_text(as_lines(freeze(server.start(), draft)) + "\n", encoding="utf-8")
        finally:
            server.kill()
        offered = sorted(surface.describe(Path(scratch, "surface")))
        (draft / "surface.txt").write_text("\n".join(offered) + "\n", encoding="utf-8")
        shutil.copytree(draft, output, copy_function=shutil.copyfile)


if __name__ == "__main__":
    main()
