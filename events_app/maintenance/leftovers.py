"""Reads a whole session as it is stored, to see whether a scrub has left any of its string."""

from collections.abc import Callable, Iterator
from typing import NamedTuple

import msgspec

from events_app.models import Citation, Event, Holding, ModelMessage
from events_app.reading.find import passages
from events_app.storage import blobs, long_values
from events_app.storage.log import fill_in, stored_page
from events_app.storage.text_files import SNIFFED_BYTES, holds_in_bytes, is_binary
from runreel.analysis.pairing import PlacedEvent
from runreel.redaction import Redactor
from runreel.schema.events import plain
from runreel.schema.values import Json, Record, encode
from sessions_app.models import Session

_EVENTS_A_PAGE = 500
_MESSAGES_A_PAGE = 50
_MOST_NAMED = 20
_NOT_RECORDED = ("sessionId", "seq", "timestamp")
_IN_STRUCTURE = "It is in a figure, in a word of the event format, or spread over several values."
_NOT_TEXT = "It is not text, and masking would break it. Hide files on links, or delete the session."


class Leftover(NamedTuple):
    place: str
    reason: str


def in_pages(session: Session, after: int = 0) -> Iterator[list[PlacedEvent]]:
    """Its events up to its `last_seq`, in order of arrival, with their long values."""
    while after < session.last_seq:
        events = Event.objects.filter(session=session, seq__gt=after, seq__lte=session.last_seq).order_by("seq")
        page, _ = stored_page(events, "", _EVENTS_A_PAGE, whole=True)
        if not page:
            return
        fill_in(session, page, whole=True, inputs=False)
        after = page[-1].event["seq"]
        yield page


def pooled_messages(session: Session, after: int = 0) -> Iterator[tuple[int, Record, set[str]]]:
    """Each one's number, its body with its long values, and the blobs that hold those."""
    for first in range(after + 1, session.message_count + 1, _MESSAGES_A_PAGE):
        some = ModelMessage.objects.filter(session=session, number__range=(first, first + _MESSAGES_A_PAGE - 1))
        for number, body in list(some.values_list("number", "body")):
            digests = long_values.digests_in(body)
            long_values.restore(session, [body])
            yield number, body, digests


class Search:
    def __init__(self, session: Session, redactor: Redactor, after_each: Callable[[], None]) -> None:
        self._session, self._redactor, self._after_each = session, redactor, after_each
        self._places: dict[str, None] = {}
        self.leftovers: list[Leftover] = []
        self.unread_files = 0

    def run(self) -> None:
        for passage in passages(self._checked_pages()):
            if len(passage.seqs) > 1 and self._redactor.text(passage.text) != passage.text:
                self.note(f"the stream that reaches event {passage.seqs[-1]}", "It is spread over too many chunks.")
        for number, body, _ in pooled_messages(self._session):
            self._check(f"message {number} of the model's input", body)
        for digest in list(Holding.objects.filter(session=self._session).values_list("blob", flat=True)):
            self._check_file(digest)
            self._after_each()
        if (more := len(self._places) - _MOST_NAMED) > 0:
            self.leftovers.append(Leftover(f"{more:,} more places", "As above."))

    def note(self, place: str, reason: str) -> None:
        if place not in self._places and len(self._places) < _MOST_NAMED:
            self.leftovers.append(Leftover(place, reason))
        self._places[place] = None

    def _checked_pages(self) -> Iterator[list[PlacedEvent]]:
        for page in in_pages(self._session):
            for event, _ in page:
                recorded = {name: value for name, value in plain(event).items() if name not in _NOT_RECORDED}
                self._check(f"event {event['seq']}", recorded)
            yield page

    def _check(self, place: str, value: Json) -> None:
        """As a reader sees it in a panel or as raw JSON, which is more than masking can reach."""
        text = msgspec.json.format(encode(value)).decode()
        if self._redactor.text(text) != text:
            self.note(place, _IN_STRUCTURE)
        self._after_each()

    def _check_file(self, digest: str) -> None:
        try:
            with blobs.opened(digest) as stored:
                self.unread_files += is_binary(stored.read(SNIFFED_BYTES))
                if holds_in_bytes(stored, self._redactor.policy.phrases, self._after_each):
                    self.note(self._place_of(digest), _NOT_TEXT)
        except blobs.Lost:
            self.note(self._place_of(digest), "It is missing from storage, so it could not be scrubbed.")

    def _place_of(self, digest: str) -> str:
        citations = Citation.objects.filter(session=self._session, digest=digest).order_by("seq")
        seq = citations.values_list("seq", flat=True).first()
        return f"event {seq}, file {digest}" if seq else f"file {digest}"
