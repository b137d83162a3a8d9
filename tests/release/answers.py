"""What a server answers, in a form that can be kept, and how a later answer may differ from a kept one."""

import hashlib
import json
from collections.abc import Iterable, Iterator
from typing import Any

import httpx
from websockets.sync.client import connect

from tests.running import Server

_LONGEST_KEPT = 1000


def ask(client: httpx.Client, path: str) -> Any:
    """A reply's JSON, a file's hash, or the status of a refusal."""
    response = client.get(path)
    if response.status_code != 200:
        return response.status_code
    if "/blobs/" in path:
        return {"type": response.headers["Content-Type"], "sha256": hashlib.sha256(response.content).hexdigest()}
    return comparable(response.json(), str(client.base_url).rstrip("/"))


def comparable(value: Any, address: str = "") -> Any:
    """Without the server's address, and with a hash for each long text."""
    if isinstance(value, dict):
        return {name: comparable(item, address) for name, item in value.items()}
    if isinstance(value, list):
        return [comparable(item, address) for item in value]
    if isinstance(value, str) and len(value) > _LONGEST_KEPT:
        return f"{len(value)} characters, sha256 {hashlib.sha256(value.encode()).hexdigest()}"
    return value.removeprefix(address) if isinstance(value, str) else value


def without(value: Any, *names: str) -> Any:
    if isinstance(value, dict):
        return {name: without(item, *names) for name, item in value.items() if name not in names}
    return [without(item, *names) for item in value] if isinstance(value, list) else value


def differences(kept: Any, given: Any, where: str = "") -> Iterator[str]:
    """An object may gain fields. Nothing else may change, not even a list's length."""
    if isinstance(kept, dict) and isinstance(given, dict):
        for name, item in kept.items():
            if name in given:
                yield from differences(item, given[name], f"{where}.{name}")
            else:
                yield f"{where}.{name} is gone"
    elif isinstance(kept, list) and isinstance(given, list):
        if len(kept) != len(given):
            yield f"{where} had {len(kept)} items, and has {len(given)}"
        else:
            for index, pair in enumerate(zip(kept, given, strict=True)):
                yield from differences(*pair, f"{where}[{index}]")
    elif where.endswith(".function.arguments") and isinstance(kept, str) and isinstance(given, str):
        # JSON within a string, whose keys PostgreSQL puts in an order of its own.
        if json.loads(kept) != json.loads(given):
            yield f"{where} was {kept}, and is {given}"
    elif kept != given or isinstance(kept, bool) != isinstance(given, bool):
        yield f"{where} was {kept!r:.200}, and is {given!r:.200}"


def changed_answers(client: httpx.Client, kept: dict[str, Any]) -> list[str]:
    return [change for path, answer in kept.items() for change in differences(answer, ask(client, path), path)]


def first_frame(server: Server, path: str, key: str = "") -> str:
    headers = {"Authorization": f"Bearer {key}"} if key else {}
    with connect(f"ws://127.0.0.1:{server.port}{path}", additional_headers=headers, proxy=None) as socket:
        return str(socket.recv(timeout=30))


def link_route(link: str, route: str) -> str:
    """One of the reading routes, as the holder of `/share/ID?key=KEY` would call it."""
    page, _, key = link.partition("?")
    route, _, query = route.partition("?")
    return f"/api{page}/{route}?{'&'.join(filter(None, (key, query)))}".rstrip("?")


def all_that_a_link_shows(server: Server, link: str, paths: Iterable[str]) -> str:
    """The text of these routes, and of the link's pages, exports and socket."""
    exports = [link_route(link, f"export?format={format}") for format in ("jsonl", "atif", "otlp")]
    transcript = f"{link}{'&' if '?' in link else '?'}transcript=1"
    with httpx.Client(base_url=server.url) as outsider:
        pages = [outsider.get(path).raise_for_status().text for path in (transcript, *exports)]
        return "\n".join([*pages, *(outsider.get(path).text for path in paths), first_frame(server, f"/ws{link}")])


def log_in(client: httpx.Client, username: str, password: str) -> bool:
    page = client.get("/admin/login/").text
    token = page.partition('name="csrfmiddlewaretoken" value="')[2].partition('"')[0]
    form = {"username": username, "password": password, "csrfmiddlewaretoken": token}
    return client.post("/admin/login/", data=form).is_redirect


def as_in_a_copy(answers: dict[str, Any]) -> dict[str, Any]:
    """The answers that hold for the same run in another installation, at today's prices."""
    own = ("comments", "share", "links")
    copied = {path: answer for path, answer in answers.items() if path.rpartition("/")[2] not in own}
    for path, answer in copied.items():
        if isinstance(answer, dict) and "session" in answer:
            copied[path] = answer | {"session": without(answer["session"], "id", "project", "findings", "masks")}
    return without(copied, "sessionId", "sessionUid", "createdAt", "updatedAt", "costUsd")
