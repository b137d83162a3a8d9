"""What sessions a log holds, told without sending anything."""

from collections import defaultdict
from collections.abc import Iterable
from contextlib import suppress
from dataclasses import dataclass
from typing import cast

from runreel.analysis.text import chat_text
from runreel.errors import InvalidInput
from runreel.formats.logfile import LogFile
from runreel.formats.reader import Item, SessionInfo
from runreel.schema import timestamps
from runreel.schema.event_types import EventType
from runreel.schema.events import EventData, RawEvent
from runreel.schema.values import Json, as_dict, as_str, as_text, first_of, one_line

_TITLE_LENGTH = 60


@dataclass
class Glance:
    """What one log says of one session."""

    agent: str = ""
    folder: str = ""
    title: str = ""
    # Of the latest event that states its own.
    time: int | None = None

    def take(self, event: RawEvent) -> None:
        if states_time(event):
            with suppress(InvalidInput):
                self.time = max(self.time or 0, timestamps.to_ms(first_of(event, "timestamp", "ts")))
        is_prompt = event.get("type") == EventType.CHAT and event.get("sender") == "user"
        if not self.title and is_prompt and not first_of(event, "folded", "agentId", "parentActionId"):
            self.title = one_line(chat_text(cast(EventData, event)), _TITLE_LENGTH)


def survey(log: LogFile) -> dict[str, Glance]:
    with log.open() as stream:
        glances = glances_at(log.read(stream))
    assert log.reader
    # A subagent's own log does not describe the session, but says where it worked.
    stated = next(filter(None, map(_folder_in, log.reader.origin.sample)), "") if len(glances) == 1 else ""
    for glance in glances.values():
        glance.agent, glance.folder = log.reader.name, glance.folder or stated
    return glances


def glances_at(items: Iterable[Item]) -> dict[str, Glance]:
    glances: dict[str, Glance] = defaultdict(Glance)
    for item in items:
        glance = glances[session_of(item)]
        if isinstance(item, dict):
            glance.take(item)
        glance.folder = glance.folder or folder_of(item)
    return dict(glances)


def states_time(event: RawEvent) -> bool:
    """Any other time comes from the file's, which changes as it grows or is copied."""
    return not event.get("timeEstimated") and event.get("type") != EventType.RETRACTION


def session_of(item: Item) -> str:
    return as_text(first_of(item, "sessionId", "run")) if isinstance(item, dict) else item.session_id


def folder_of(item: Item) -> str:
    return as_str(as_dict(item.fields.get("metadata")).get("cwd")) if isinstance(item, SessionInfo) else ""


def _folder_in(record: Json) -> str:
    return as_str(first_of(record, "cwd") or first_of(first_of(record, "payload"), "cwd"))
