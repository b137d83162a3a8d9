"""The words in which agents say how a call or a run stands."""

from runreel.schema.events import AgentStatus
from runreel.schema.values import Json

RUNNING, WAITING, SUCCESS, ERROR, FALLBACK = CALL_STATUSES = ("running", "waiting", "success", "error", "fallback")
# A call in one of these has no outcome yet.
OPEN = (RUNNING, WAITING)

START_WORDS = ("start", "started")
_LONGEST_WORD = 40
_SEPARATORS = str.maketrans("", "", " _-")

# What a call and a run are after each word. None where the word cannot be said of it.
_WORDS: list[tuple[str | None, AgentStatus | None, str]] = [
    (RUNNING, "running", "start started starting running pending queued inprogress active working executing resumed"),
    (RUNNING, "running", "streaming processing"),
    (RUNNING, None, "argumentsfinished"),
    (WAITING, "waiting", "waiting paused suspended inputrequired requiresaction awaitinginput waitingforinput"),
    (WAITING, "waiting", "awaitingapproval waitingforapproval pendingapproval needsapproval approvalrequired"),
    (None, "waiting", "idle"),
    (SUCCESS, "stopped", "success successful succeeded ok done complete completed finished ended passed"),
    (ERROR, "error", "error errored fail failed failure exception crashed fatal timeout timedout expired killed"),
    # A call that was called off did not do its work. A run that was called off has only ended.
    (ERROR, "stopped", "stopped cancelled canceled aborted interrupted terminated denied rejected declined"),
    (FALLBACK, None, "fallback"),
]
CALL_WORDS = {word: status for status, _, words in _WORDS if status for word in words.split()}
RUN_WORDS = {word: status for _, status, words in _WORDS if status for word in words.split()}


def word_of(status: Json) -> str:
    """As the tables spell it: `Timed_Out` is `timedout`."""
    if not isinstance(status, str) or len(status) > _LONGEST_WORD:
        return ""
    return status if status in CALL_WORDS else status.lower().translate(_SEPARATORS)
