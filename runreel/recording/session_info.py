"""The log record that describes a run's session, so that a title or a tag can be sent late like any event."""

from runreel.values import Record

SESSION_INFO = "session_info"
_FIELDS = ("title", "tags", "metadata", "continues")


def session_fields(record: Record) -> Record:
    """The body of `POST /api/sessions` that a record stands for, less its `sessionId`."""
    return {name: record[name] for name in _FIELDS if name in record}
