from events_app.models.alerts import Alert, Delivery, Notice
from events_app.models.base import SessionPart
from events_app.models.calls import MAY_NAME_MCP_SERVER, ModelCall, SessionTally, Step, StoredCall, ToolDay
from events_app.models.failures import Failure, FailureGroup, GroupState
from events_app.models.health import WriteProbe
from events_app.models.indexes import IndexedPassage, PackedStretch
from events_app.models.log import Blob, Citation, Event, Holding, ModelMessage, Retracted
from events_app.models.prices import ModelPrice, Repricing
from events_app.models.remarks import Comment, Score

__all__ = [
    "MAY_NAME_MCP_SERVER",
    "Alert",
    "Blob",
    "Citation",
    "Comment",
    "Delivery",
    "Event",
    "Failure",
    "FailureGroup",
    "GroupState",
    "Holding",
    "IndexedPassage",
    "ModelCall",
    "ModelMessage",
    "ModelPrice",
    "Notice",
    "PackedStretch",
    "Repricing",
    "Retracted",
    "Score",
    "SessionPart",
    "SessionTally",
    "Step",
    "StoredCall",
    "ToolDay",
    "WriteProbe",
]
