"""The types of event: what hides each, what a link may show of it, and how it is drawn."""

from enum import StrEnum
from typing import NamedTuple, Self

from runreel.schema.hide_flags import EVERY_FLAG, NO_FLAG, HiddenBy, HideFlag, any_of
from runreel.schema.labels import gettext_noop as _


class RowKind(StrEnum):
    """What a row of the timeline is, unless it is a step, whose kind is its `ToolKind`."""

    USER = "user"
    ASSISTANT = "assistant"
    SYSTEM = "system"
    THINKING = "thinking"
    MODEL = "model"
    STATUS = "status"
    LIVE = "live"
    TASKS = "tasks"
    CANVAS = "canvas"
    ARTIFACT = "artifact"
    FILE = "file"
    MEDIA = "media"
    NOTE = "note"
    WARNING = "warning"
    BRANCH = "branch"


class EventTraits(NamedTuple):
    # These two have no default, so that nothing new is shown to outsiders by accident.
    hidden_by: HiddenBy
    # What a link with any flag set shows of an event that it does not hide, besides its outline. With spaces between.
    shown_fields: str
    # If empty, the type's name as words.
    label: str = ""
    # A step, its output and a message take theirs from the tool or the sender.
    row: RowKind = RowKind.NOTE
    # A template in `templates/replay/panels/`.
    panel: str = "plain"


UNKNOWN_EVENT = EventTraits(EVERY_FLAG, "")

_THINKING, _FILES, _IMAGES = any_of(HideFlag.THINKING), any_of(HideFlag.FILES), any_of(HideFlag.IMAGES)
# Status texts tend to quote commands and paths.
_WORK = any_of(HideFlag.TERMINAL, HideFlag.FILES)
_FILE_FIELDS = "fileName path contentType content url"


class EventType(StrEnum):
    """A row is the type's stored name and its traits. An event of any other type is kept too, as `UNKNOWN_EVENT`."""

    traits: EventTraits

    def __new__(cls, name: str, traits: EventTraits) -> Self:
        event_type = str.__new__(cls, name)
        event_type._value_, event_type.traits = name, traits
        return event_type

    # fmt: off
    CHAT = "chat", EventTraits(
        NO_FLAG, "content contents messageType taskMode attachments", _("Message"), RowKind.ASSISTANT, "message")
    CHAT_DELTA = "chatDelta", EventTraits(
        NO_FLAG, "delta finished rollback", _("Message"), RowKind.ASSISTANT, "message")
    EXPLANATION = "explanation", EventTraits(_THINKING, "content", _("Thinking"), RowKind.THINKING, "message")
    # Its tool's kind says what hides it.
    TOOL_USED = "toolUsed", EventTraits(
        NO_FLAG, """arguments argumentsDetail content description brief message result detail errorMsg feedback
        platform diff searchResults attachments url screenshot screenshots pointer noScreenshot consoleMessages
        failedRequests fromMyBrowser isYtbVideo language""")
    TERMINAL_UPDATE = "terminalUpdate", EventTraits(any_of(HideFlag.TERMINAL), "content cols rows")
    LLM_CALL = "llmCall", EventTraits(NO_FLAG, "output saidApart", _("Model call"), RowKind.MODEL, "model")
    STATUS_UPDATE = "statusUpdate", EventTraits(_WORK, "brief description errorMsg", row=RowKind.STATUS)
    LIVE_STATUS = "liveStatus", EventTraits(_WORK, "text", row=RowKind.LIVE)
    PLAN_UPDATE = "planUpdate", EventTraits(NO_FLAG, "tasks", _("Plan"), RowKind.TASKS, "plan")
    NEW_PLAN_STEP = "newPlanStep", EventTraits(NO_FLAG, "stepId title", _("Next in the plan"))
    CANVAS = "canvas", EventTraits(_IMAGES, "shapes", _("Canvas"), RowKind.CANVAS, "canvas")
    CANVAS_IMAGE = "canvasImage", EventTraits(
        _IMAGES, "uid fileName width height src", _("Image"), RowKind.ARTIFACT, "canvas")
    FILE = "file", EventTraits(_FILES, _FILE_FIELDS, _("File"), RowKind.FILE, "file")
    ATTACHMENT = "attachment", EventTraits(_FILES, _FILE_FIELDS, _("Attachment"), RowKind.FILE, "file")
    SPEECH_GENERATION_UPDATE = "speechGenerationUpdate", EventTraits(_FILES, "url", _("Speech"), RowKind.MEDIA, "file")
    VIDEO_GENERATION_UPDATE = "videoGenerationUpdate", EventTraits(
        _FILES | _IMAGES, "url", _("Video"), RowKind.MEDIA, "file")
    QUEUE_STATUS_CHANGE = "queueStatusChange", EventTraits(EVERY_FLAG, "", _("Queue"))
    DEPLOY = "deploy", EventTraits(EVERY_FLAG, "", _("Deployment"))
    SANDBOX = "sandbox", EventTraits(EVERY_FLAG, "", _("Sandbox"))
    SANDBOX_UPDATE = "sandboxUpdate", EventTraits(EVERY_FLAG, "", _("Sandbox"))
    SPACE = "space", EventTraits(EVERY_FLAG, "", _("Space"))
    COLLABORATION_STATUS_UPDATE = "collaborationStatusUpdate", EventTraits(EVERY_FLAG, "", _("Collaboration"))
    RESOURCE_ACCESSED = "resourceAccessed", EventTraits(EVERY_FLAG, "", _("Resource"))
    TOOL_REQUESTED = "toolRequested", EventTraits(EVERY_FLAG, "")
    SPAN = "span", EventTraits(EVERY_FLAG, "")
    RETRIEVAL = "retrieval", EventTraits(EVERY_FLAG, "")
    # Scores leave the log, so the name is none that a program may already use for events of its own.
    SCORE = "runreelScore", EventTraits(EVERY_FLAG, "", _("Score"))
    API_CALL = "apiCall", EventTraits(EVERY_FLAG, "")
    WARNING = "warning", EventTraits(EVERY_FLAG, "code content")
    BRANCH = "branch", EventTraits(NO_FLAG, "after", _("Went back"))
    RETRACTION = "retraction", EventTraits(EVERY_FLAG, "")
    # fmt: on


# The types whose events make up a call.
CALL_TYPES = (EventType.TOOL_USED, EventType.LLM_CALL)
_TRAITS: dict[str, EventTraits] = {event_type.value: event_type.traits for event_type in EventType}


def traits_of(event_type: str) -> EventTraits:
    return _TRAITS.get(event_type, UNKNOWN_EVENT)
