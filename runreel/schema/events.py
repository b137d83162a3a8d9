"""An event's shapes: as it is sent, and as the rest of Runreel sees it."""

from typing import Literal, NamedTuple, TypedDict, cast, get_args

from runreel.errors import InvalidInput
from runreel.schema.event_types import EventType
from runreel.schema.values import Json, Record, as_dict, as_text

Sender = Literal["user", "assistant", "system"]
AgentStatus = Literal["running", "stopped", "waiting", "error"]
SENDERS, AGENT_STATUSES = get_args(Sender), get_args(AgentStatus)
# An event's timestamp and seq, which give its place in replay order.
Position = tuple[int, int]

MAX_NAME_LENGTH = 128
LARGEST_SEQ = 2**31 - 1
# Numbers that place and measure an event, and say nothing of their own.
FIGURES: tuple[str, ...] = ("seq", "timestamp", "clientSeq", "sourceTimestamp", "durationMs", "cols", "rows")
FIGURES += ("messageRanges", "settingRanges")
IDENTIFIERS = ("sessionId", "id", "actionId", "callId", "agentId", "parentActionId", "shellId", "targetEventId")


# As a client or a reader gives it: any JSON object, in either dialect.
RawEvent = Record


class EventFields(TypedDict, total=False):
    """The fields that Runreel reads or writes, so that mypy catches a misspelt one.

    An event is a plain dict, and keeps any other field too. A client may send any value, so check one before using it.
    """

    sender: Sender
    folded: Json
    agentId: Json
    parentActionId: Json
    # The id of the event from which a `branch` goes on.
    after: Json
    # From another session, which counts it.
    copied: Json
    # A call that only groups those under it.
    heading: Json
    # Not in the model's own conversation.
    unseen: Json
    # Stands in for a fuller record of the same run.
    provisional: Json
    # Messages and files
    content: Json
    contents: Json
    attachments: Json
    targetEventId: Json
    delta: Json
    finished: Json
    rollback: Json
    thought: Json
    streaming: Json
    fileName: Json
    title: Json
    # Calls
    actionId: Json
    callId: Json
    status: Json
    durationMs: Json
    errorMsg: Json
    traceback: Json
    providerRan: Json
    description: Json
    tool: Json
    toolName: Json
    arguments: Json
    result: Json
    exitCode: Json
    command: Json
    language: Json
    path: Json
    diff: Json
    searchResults: Json
    task: Json
    url: Json
    screenshot: Json
    # A call's earlier ones.
    screenshots: Json
    pointer: Json
    shellId: Json
    cols: Json
    rows: Json
    model: Json
    messages: Json
    output: Json
    saidApart: Json
    usage: Json
    provider: Json
    tools: Json
    parameters: Json
    inputCut: Json
    # Where the program ran, so that a rerun elsewhere can move its paths.
    workingFolder: Json
    # A rerun answered it from a recording.
    reused: Json
    # The run's state
    agentStatus: AgentStatus
    noRender: Json
    tasks: Json
    uid: Json
    shapes: Json
    code: Json
    ids: Json
    since: Json
    absorbs: Json
    # A score
    name: Json
    value: Json
    comment: Json
    # What a log held that has no better form
    data: Json
    # What Runreel notes about the event itself
    clientSeq: Json
    clientMessageRanges: Json
    sourceType: Json
    sourceTool: Json
    sourceTimestamp: Json
    timeEstimated: Json
    snapshot: Json
    longValues: Json
    messageRanges: Json
    settingRanges: Json
    exportedSeq: Json
    cut: Json
    hidden: Json


class EventData(EventFields):
    """An event that has been normalised. It gets its `id` and `seq` before anything else reads it."""

    sessionId: str
    type: str
    timestamp: int
    id: str
    seq: int


def plain(event: EventFields) -> Record:
    """The same dict, for code that works on any field, known or not."""
    return cast(Record, event)


def require_name(value: Json, field: str) -> str:
    if value is None:
        raise InvalidInput(f"`{field}` is required.")
    if not (isinstance(value, str) and value.strip() and len(value) <= MAX_NAME_LENGTH):
        raise InvalidInput(f"`{field}` must be a string of 1 to {MAX_NAME_LENGTH} characters.")
    return value


def position(event: EventData) -> Position:
    """Where a stored event falls in replay order."""
    return event["timestamp"], event["seq"]


class Piece(NamedTuple):
    """Some streamed text: its stream's name, and the object and field that hold it."""

    stream: str
    holder: Record
    field: str


def pieces_of(event: EventData | RawEvent) -> list[Piece]:
    """An event's streamed text. A message's thinking streams beside its words."""
    if event["type"] == EventType.TERMINAL_UPDATE:
        name = as_text(event.get("actionId") or event.get("shellId"))
        pieces = [Piece(f"terminalUpdate:{name}", cast(Record, event), "content")]
    elif event["type"] == EventType.CHAT_DELTA:
        name, delta = as_text(event.get("targetEventId")), as_dict(event.get("delta"))
        pieces = [Piece(f"chatDelta:{name}", delta, "content"), Piece(f"thought:{name}", delta, "thought")]
    else:
        return []
    return [piece for piece in pieces if isinstance(piece.holder.get(piece.field), str)]
