"""Questions for the API, put to a server or to this machine's installation alike."""

import re
from collections.abc import Callable
from typing import NamedTuple, Protocol
from urllib.parse import parse_qsl, urlsplit

from runreel.errors import InvalidInput
from runreel.schema.timestamps import time_ago, to_iso
from runreel.schema.values import Record, present

_YEAR = re.compile(r"\s*[0-9]{4}")
_WHEN = "a date, an ISO 8601 time, or an age such as 30m, 12h, 7d or 2w"
_PERIOD = "as in 2026-03-01T00:00Z/2026-04-01T00:00Z"


class Source(Protocol):
    @property
    def place(self) -> str:
        """Where the sessions are, in words."""

    def get(self, path: str, query: Record) -> Record: ...


class Server:
    def __init__(self, url: str) -> None:
        from runreel.recording.client import Client

        self._client = Client(url, attempts=2)
        self.place = f"the server at {self._client.url}"

    def get(self, path: str, query: Record) -> Record:
        reply = self._client.request("GET", path, params=query)
        if not isinstance(reply, dict):
            raise InvalidInput(f"{self._client.url} did not answer as a Runreel server would.")
        return reply


class Filter(NamedTuple):
    """A parameter of the API. Each is an option of the command and an argument of the MCP tool."""

    name: str
    help: str
    type: type = str


FACETS = (
    Filter("project", "The project's name."),
    Filter("userId", "Whom the agent worked for."),
    Filter("version", "The agent's version."),
    Filter("environment", "Such as production."),
    Filter("agent", "The agent's name."),
    Filter("model", "A model that the session called."),
    Filter("tag", "One of the session's tags."),
    Filter("creator", "The user who recorded the session."),
)
_SHARED = (
    *FACETS,
    Filter("status", "The session's status: running, waiting, stopped, error or stale."),
    Filter("pinned", "Whether the session is pinned.", bool),
    Filter("since", f"From this time on: {_WHEN}."),
    Filter("until", "Before this time."),
    Filter("began", f"When the run began, {_PERIOD}."),
)
OF_SESSIONS = (
    Filter("q", "Part of the title or external id."),
    Filter("failed", "Whether any step failed.", bool),
    *_SHARED,
    Filter("noWork", "List the traces that hold no agent's work instead.", bool),
)
OF_SEARCH = (
    Filter("failed", "Only in steps that failed, or did not.", bool),
    Filter("tool", "Only in steps of this tool, by name or kind."),
    Filter("toolName", "Only in steps of exactly this name."),
    Filter("minMs", "Only in steps that took at least this many milliseconds.", int),
    Filter("during", f"Only in steps that began in this period, {_PERIOD}."),
    *_SHARED,
)


def query_of(filters: Record) -> Record:
    """Those that were given, with ages turned into times."""
    query = present(**filters)
    for name in query.keys() & {"since", "until"}:
        if (time := time_ago(query[name])) is not None:
            query[name] = to_iso(time)
        elif query[name] and not _YEAR.match(query[name]):
            # The server, which checks dates, knows nothing of ages.
            raise InvalidInput(f"`{name}` takes {_WHEN}, and not {query[name]!r}.")
    return query


def search_query_of(words: str, filters: Record) -> Record:
    query = query_of(filters | {"q": words.strip() or None})
    if not query.keys() & {"q", *(each.name for each in OF_SEARCH)}:
        raise InvalidInput("Give words to search for, or a filter.")
    return query


def next_query(page: Record) -> Record | None:
    """Only the query of a page's `next`, since its host is the server's own idea of its address."""
    return dict(parse_qsl(urlsplit(page["next"]).query)) if page["next"] else None


def gather(get: Callable[[Record], Record], query: Record, name: str, count: int | None, at_once: int) -> Record:
    """As one page of the API: the first `count` of the list called `name`, or all of it."""
    items: list[Record] = []
    while True:
        page = get(query | {"limit": at_once if count is None else min(count - len(items), at_once)})
        items += page[name]
        following = next_query(page)
        if following is None or len(items) == count:
            return page | {name: items}
        query = following
