"""A request's body as events. Sizes and counts are checked before the objects are built."""

import io
import threading
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from functools import cache
from typing import Any

import msgspec
from django.conf import settings

from runreel.errors import InvalidInput, LimitExceeded, Unavailable
from runreel.schema.density import check_values, has_more_values
from runreel.schema.values import Json, parse
from sessions_app.errors import too_large

# Up to this many values, parsing is the quickest way to find out.
_FEW_VALUES = 500_000
_LONGEST_COUNTED = 100_000
_one_at_a_time = threading.Lock()
_TURN_SECONDS = 5
_BLANK = b" \t\r\n\xef\xbb\xbf"


class _Wrapper(msgspec.Struct):
    events: msgspec.Raw = msgspec.Raw()
    type: msgspec.Raw = msgspec.Raw()
    sessionId: msgspec.Raw = msgspec.Raw()


def check_count(count: int) -> None:
    if count > (limit := settings.RUNREEL_MAX_EVENTS_PER_REQUEST):
        raise LimitExceeded(f"A request may hold {limit:,} events at most (RUNREEL_MAX_EVENTS_PER_REQUEST).")


def check_density(data: bytes) -> None:
    check_values(data, settings.RUNREEL_MAX_JSON_VALUES, "RUNREEL_MAX_JSON_VALUES")


@contextmanager
def room_to_parse(body: bytes) -> Iterator[bool]:
    """A body of very many values takes twenty times its size, so such requests take turns. Says if this is one."""
    if not has_more_values(body, _FEW_VALUES):
        yield False
        return
    if not _one_at_a_time.acquire(timeout=_TURN_SECONDS):
        raise Unavailable("The server is busy with other large requests. Send this one again.")
    try:
        yield True
    finally:
        _one_at_a_time.release()


@contextmanager
def events_in(body: bytes) -> Iterator[list[Json]]:
    """One event, a list, `{"events": […]}`, or an event on each line. A bad one is given as its error."""
    with room_to_parse(body) as is_dense:
        sent = _one_by_one(body) if is_dense else _at_once(body)
        check_count(len(sent))
        yield sent


def _at_once(body: bytes) -> list[Json]:
    try:
        sent = parse(body)
    except LimitExceeded:
        raise
    except InvalidInput:
        if (lines := _lines_in(body)) is None:
            raise
        return [_parsed(line, f"Line {number}: ") for number, line in lines.items()]
    if isinstance(sent, dict) and "type" not in sent and isinstance(sent.get("events"), list):
        return _with_defaults(sent["events"], {"sessionId": sent["sessionId"]} if "sessionId" in sent else {})
    return sent if isinstance(sent, list) else [sent]


def _with_defaults(events: list[Json], defaults: dict[str, Json]) -> list[Json]:
    return [defaults | event if isinstance(event, dict) else event for event in events]


def _lines_in(body: bytes) -> dict[int, bytes] | None:
    """By number; None if the body is one document over several lines."""
    lines: dict[int, bytes] = {}
    for number, line in enumerate(io.BytesIO(body), 1):
        if not lines and line.strip() in (b"[", b"{"):
            return None
        if line.strip(_BLANK):
            lines[number] = line
            check_count(len(lines))
    return lines


def _parsed(text: bytes, place: str = "") -> Json:
    try:
        return parse(text)
    except InvalidInput as error:
        return InvalidInput(f"{place}{error}")


def _one_by_one(body: bytes) -> list[Json]:
    try:
        parts, session_id = _parts_of(body)
    except (msgspec.DecodeError, RecursionError):
        lines = _lines_in(body)
        if lines is None or len(lines) == 1:
            # One document that only the lenient parser takes, as with a NaN in it.
            check_density(body)
            return _at_once(body)
        parts, session_id = list(lines.values()), b""
    fitting = [None if _is_surely_too_large(part) else part for part in parts]
    check_density(b",".join([session_id, *filter(None, fitting)]))
    events = [_parsed(part) if part else too_large("RUNREEL_MAX_EVENT_BYTES", "The event") for part in fitting]
    return _with_defaults(events, {"sessionId": parse(session_id)} if session_id else {})


def _parts_of(body: bytes) -> tuple[list[bytes], bytes]:
    """The text of each event, and of the `sessionId` that they share, if any."""
    listed, session_id = body, b""
    if not body.lstrip().startswith(b"["):
        wrapper = msgspec.json.decode(body, type=_Wrapper)
        listed, session_id = bytes(wrapper.events), bytes(wrapper.sessionId)
        if wrapper.type or not listed.startswith(b"["):
            return [body], b""
    if (limit := settings.RUNREEL_MAX_EVENTS_PER_REQUEST) > _LONGEST_COUNTED:
        return list(map(bytes, msgspec.json.decode(listed, type=list[msgspec.Raw]))), session_id
    first = msgspec.structs.astuple(msgspec.json.decode(listed, type=_first_items(limit + 1)))
    check_count(len(parts := [bytes(item) for item in first if item]))
    return parts, session_id


@cache
def _first_items(count: int) -> Any:
    """Decodes as the start of a list. The rest is skipped, however many millions it holds."""
    return msgspec.defstruct("First", [(f"_{at}", msgspec.Raw, msgspec.Raw()) for at in range(count)], array_like=True)


def _is_surely_too_large(part: bytes) -> bool:
    """The limit is on compact JSON. An event of few values is cheap to parse, and is measured exactly afterwards."""
    if len(part) <= settings.RUNREEL_MAX_EVENT_BYTES or not has_more_values(part, _FEW_VALUES):
        return False
    with suppress(msgspec.DecodeError, RecursionError):
        part = msgspec.json.format(part, indent=-1)
    return len(part) > settings.RUNREEL_MAX_EVENT_BYTES
