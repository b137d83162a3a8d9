"""How a call or a run stands after one event. This alone decides what is a failure, whatever sent the event."""

from runreel.analysis.results import exit_code_of, reports_failure
from runreel.schema.event_types import EventType
from runreel.schema.events import AgentStatus, EventData
from runreel.schema.statuses import CALL_WORDS, ERROR, RUN_WORDS, RUNNING, START_WORDS, SUCCESS, WAITING, word_of


def status_of(event: EventData) -> str:
    """For an event of a call. A tool can succeed at running a command that fails."""
    word = word_of(event.get("status"))
    status = CALL_WORDS.get(word, SUCCESS)
    if status != SUCCESS:
        # Only a tool waits for a person.
        return RUNNING if status == WAITING and event["type"] == EventType.LLM_CALL else status
    return ERROR if (word != SUCCESS and event.get("errorMsg")) or reports_failure(event) else SUCCESS


def is_start(event: EventData) -> bool:
    return word_of(event.get("status")) in START_WORDS


def run_status_of(event: EventData) -> AgentStatus | None:
    """For a `statusUpdate`; None if it names no status that is known."""
    outcome = RUN_WORDS.get(word_of(event.get("status")))
    status = outcome if event.get("agentStatus") is None else RUN_WORDS.get(word_of(event["agentStatus"]))
    return "error" if status == "stopped" and (outcome == "error" or exit_code_of(event)) else status
