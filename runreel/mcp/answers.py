"""Each tool's answer, picked from the API's replies. No figure is worked out here."""

from collections.abc import Callable, Iterator
from itertools import zip_longest

from runreel.mcp.fitting import fitting_start, size_of
from runreel.mcp.replies import ROOM, Answer
from runreel.recording.client import session_path
from runreel.runs.asking import Source, next_query, query_of, search_query_of
from runreel.runs.reading import session_in_link
from runreel.schema.events import LARGEST_SEQ
from runreel.schema.values import Json, Record, present

_OF_A_SESSION = (
    *("id", "externalId", "title", "status", "createdAt", "durationMs", "project"),
    *("userId", "version", "environment", "tags", "findings", "stats"),
)
_OF_A_STEP = ("number", "seq", "endSeq", "toolName", "status", "durationMs", "summary", "undone")
_AT_ONCE = 20


def _path(arguments: Record, route: str) -> str:
    return session_path(_id_in(arguments["session"]), route)


def _id_in(name: str) -> str:
    """A link's host is never contacted: recorded text could talk an agent into sending the key anywhere."""
    return link[1] if (link := session_in_link(name)) else name


def _picked(record: Record, *names: str) -> Record:
    return {name: record[name] for name in names if record.get(name) not in (None, "", [], {})}


def _without(record: Record, *names: str) -> Record:
    return {name: value for name, value in record.items() if name not in names}


def _listed(source: Source, path: str, query: Record, name: str, brief: Callable[[Record], Json]) -> Answer:
    """One page of a route that is paged by `offset`."""
    page = source.get(path, {"limit": _AT_ONCE} | _without(query, "session"))
    start, items = query.get("offset", 0), page[name]
    following = {"offset": start + len(items)} if page["hasMore"] else None
    return Answer(_without(page, name, "hasMore", "next"), name, enumerate(map(brief, items), start), following)


def sessions(source: Source, arguments: Record) -> Answer:
    answer = _listed(source, "/api/sessions", query_of(arguments), "sessions", lambda s: _picked(s, *_OF_A_SESSION))
    answer.fields["source"] = source.place
    return answer


def search(source: Source, arguments: Record) -> Answer:
    """`before` names a page of the API, and `offset` a hit in it."""
    query = {"limit": _AT_ONCE} | search_query_of(arguments.get("q", ""), _without(arguments, "offset"))
    page = source.get("/api/search", query)
    # A page is empty if it read its fill of near misses.
    while not page["results"] and (further := next_query(page)):
        page = source.get("/api/search", further)
    following = (further := next_query(page)) and {"before": int(further["before"]), "offset": 0}
    return Answer({}, "results", list(enumerate(page["results"]))[arguments.get("offset", 0) :], following)


def summary(source: Source, arguments: Record) -> Answer:
    # A page of no events. The session's own route would mistake an id such as `nightly/steps` for another route.
    session = source.get(_path(arguments, "replay"), {"afterSeq": LARGEST_SEQ})["session"]
    overview = source.get(session_path(session["id"], "summary"), {})
    # The rest of these is for drawing.
    overview["time"].pop("chart", None)
    overview["context"] = [_picked(call, "seq", "inputTokens", "compacted") for call in overview["context"]]
    described = _picked(session, *_without(session, "findings"))
    return Answer({"session": described, "findings": overview.pop("findings"), **overview})


def failures(source: Source, arguments: Record) -> Answer:
    return _listed(source, _path(arguments, "failures"), arguments, "failures", lambda each: _picked(each, *each))


def failure_groups(source: Source, arguments: Record) -> Answer:
    def brief(group: Record) -> Record:
        examples = [_picked(each, "sessionId", "seq", "time", "error") for each in group["examples"]]
        return _picked(group, *group) | {"examples": examples}

    return _listed(source, "/api/failures", {"limit": 10} | arguments, "groups", brief)


def scores(source: Source, arguments: Record) -> Answer:
    return _listed(source, _path(arguments, "scores"), arguments, "scores", lambda each: _picked(each, *each))


def steps(source: Source, arguments: Record) -> Answer:
    return _listed(source, _path(arguments, "steps"), arguments, "steps", _brief_step)


def _brief_step(step: Record) -> Record:
    return {name: value for name, value in _picked(step, *_OF_A_STEP).items() if value is not False}


def step(source: Source, arguments: Record) -> Answer:
    """The last part takes the room that is left, and is the one that goes on."""
    query = _without(arguments, "session", "seq") | {"limit": ROOM}
    reply = source.get(_path(arguments, f"steps/{arguments['seq']}"), query)
    *others, (name, last) = reply["parts"].items()
    share = (ROOM - size_of(_without(reply, "parts"))) // 5
    for other, part in others:
        part.pop("ending", None)
        part["text"] = fitting_start(part["text"], share)
        if len(part["text"]) < part["length"]:
            part["rest"] = {"part": other, "offset": len(part["text"])}
    text, ending = last["text"], last.pop("ending", "")
    last["text"] = ""
    if not query.keys() & {"part", "offset", "find"} and (ending or size_of(reply) + size_of(text) > ROOM):
        tail = text + ending if len(text + ending) == last["length"] else ending
        last["ending"] = fitting_start(tail[::-1], share)[::-1]
    last["text"] = fitting_start(text, ROOM - size_of(reply))
    if (end := last["offset"] + len(last["text"])) >= last["length"]:
        return Answer(reply)
    return Answer(reply, following={"part": name, "offset": end} | ({"find": ""} if "find" in query else {}))


def comparison(source: Source, arguments: Record) -> Answer:
    """The API pages steps and messages together, so here they take the even and the odd offsets."""
    start = arguments.get("offset", 0)
    query = {"a": _id_in(arguments["a"]), "b": _id_in(arguments["b"]), "offset": start // 2, "limit": _AT_ONCE}
    first = source.get("/api/compare", query)
    found = ((offset, pair) for offset, pair in _differences(source, query, first) if offset >= start)
    return Answer(_without(first, "pairs", "messages", "hasMore", "next"), "differences", found)


def _differences(source: Source, query: Record, page: Record) -> Iterator[tuple[int, Record]]:
    while True:
        for index, both in enumerate(zip_longest(page["pairs"], page["messages"]), query["offset"]):
            for is_message, pair in enumerate(both):
                if pair and pair["difference"] != "same":
                    sides = {side: pair[side] and (dict if is_message else _brief_step)(pair[side]) for side in "ab"}
                    of = {"of": "message" if is_message else "step", "difference": pair["difference"]}
                    yield 2 * index + is_message, of | sides | present(diff=pair["diff"])
        if (further := next_query(page)) is None:
            return
        query = query | {"offset": int(further["offset"]), "limit": min(query["limit"] * 4, 1000)}
        page = source.get("/api/compare", query)


def messages(source: Source, arguments: Record) -> Answer:
    start = arguments.get("offset", 0)
    reply = source.get(_path(arguments, "messages"), {"limit": 200, "offset": start} | _without(arguments, "session"))
    end = start + len(reply["messages"])
    following = {"offset": end} if end < reply["total"] else None
    # The system prompt and the tools would take a third of every page.
    fields = _picked(reply, "total") if start else _without(reply, "messages")
    return Answer(fields, "messages", enumerate(reply["messages"], start), following)
