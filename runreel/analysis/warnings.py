"""A run's warnings: those that it holds as events, and those that its other events give cause for."""

from runreel.analysis.outcomes import run_status_of
from runreel.schema.event_types import CALL_TYPES, EventType
from runreel.schema.events import AGENT_STATUSES, MAX_NAME_LENGTH, EventData
from runreel.schema.statuses import CALL_WORDS, word_of
from runreel.schema.values import Json, Record, as_text
from runreel.schema.warnings import is_warning

MOST_WARNINGS = 30
# Of the codes that are alike up to a colon, so that one fault cannot crowd out the rest.
MOST_OF_A_KIND = 5
_LONGEST_MESSAGE = 1000
_LONGEST_WORD = 60
_MORE = {"code": "more-warnings", "message": "There are more warnings like these. Mend these to see the rest."}


def with_warning_from(event: EventData, warnings: list[Record]) -> list[Record]:
    """The same list, unless the event adds a `{code, message}` to it or brings one up to date."""
    if (new := _warning_from(event)) is None or new in warnings:
        return warnings
    codes = [warning["code"] for warning in warnings]
    if new["code"] in codes:
        return [new if warning["code"] == new["code"] else warning for warning in warnings]
    kind = new["code"].partition(":")[0]
    listed = [warning for warning in warnings if warning != _MORE]
    if len(listed) >= MOST_WARNINGS or sum(code.partition(":")[0] == kind for code in codes) >= MOST_OF_A_KIND:
        return [*listed, _MORE]
    return [*listed, new, *warnings[len(listed) :]]


def without_codes(codes: set[str], warnings: list[Record]) -> list[Record]:
    """Nor does it still say that there are more, since they may now have room."""
    return [warning for warning in warnings if warning["code"] not in codes and warning != _MORE]


def _warning_from(event: EventData) -> Record | None:
    """Recorded text is quoted whole or not at all, since a link or a scrub could not mask half of a string."""
    if event["type"] in CALL_TYPES:
        status = event.get("status")
        if status is None or status == "" or word_of(status) in CALL_WORDS:
            return None
        what = "step" if event["type"] == EventType.TOOL_USED else "model call"
        accepted = "start, running, waiting, success, error or fallback"
        return _unknown("status", status, f"so the {what} counts as finished", accepted)
    if event["type"] == EventType.STATUS_UPDATE and event.get("agentStatus") is not None and not run_status_of(event):
        accepted = f"{', '.join(AGENT_STATUSES[:-1])} or {AGENT_STATUSES[-1]}"
        return _unknown("agentStatus", event["agentStatus"], "so the session's status did not change", accepted)
    if not is_warning(event):
        return None
    code, message = event["code"], event["content"]
    return {
        "code": code if len(code) <= MAX_NAME_LENGTH else "long-code",
        "message": message if len(message) <= _LONGEST_MESSAGE else f"Event {event['seq']} holds a long warning.",
    }


def _unknown(field: str, value: Json, effect: str, accepted: str) -> Record:
    is_word = not isinstance(value, dict | list) and len(as_text(value)) <= _LONGEST_WORD
    word = as_text(value) if is_word else ""
    named = f'The {field} "{word}" is unknown' if is_word else f"One {field} is not a word"
    return {"code": f"unknown-{field}:{word}", "message": f"{named}, {effect}. Send {accepted}."}
