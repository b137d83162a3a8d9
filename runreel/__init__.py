"""Runreel records what AI agents do and plays it back."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from runreel.recording.log import EventLog as EventLog
    from runreel.recording.recorder import EventRecorder as EventRecorder
    from runreel.runs.functions import filter_events as filter_events
    from runreel.runs.functions import rebuild_messages as rebuild_messages
    from runreel.runs.functions import rebuild_request as rebuild_request

__version__ = "0.2.0"

# Loaded on first use, so that `import runreel` stays quick.
_EXPORTS = {
    "EventLog": "runreel.recording.log",
    "EventRecorder": "runreel.recording.recorder",
    "filter_events": "runreel.runs.functions",
    "rebuild_messages": "runreel.runs.functions",
    "rebuild_request": "runreel.runs.functions",
}
__all__ = list(_EXPORTS)


def __getattr__(name: str) -> Any:
    if name not in _EXPORTS:
        raise AttributeError(f"module 'runreel' has no attribute {name!r}")
    return getattr(import_module(_EXPORTS[name]), name)


def __dir__() -> list[str]:
    return sorted([*globals(), *_EXPORTS])
