"""Numbers that are missing from the client's own `seq`."""

from typing import NamedTuple

from runreel.schema.events import EventData
from runreel.schema.values import as_count


class Gaps(NamedTuple):
    numbered: int = 0
    highest: int = 0
    # The seq of the first event after a jump.
    seq: int = 0

    @property
    def missing(self) -> int:
        return max(0, self.highest - self.numbered)

    def after(self, event: EventData, is_revision: bool = False) -> "Gaps":
        """Take in an event, in order of arrival. A revision repeats a number, unless a log gave it the next."""
        number = as_count(event.get("clientSeq"))
        return self if is_revision and (number or 0) <= self.highest else self.with_number(number, event["seq"])

    def with_number(self, number: int | None, seq: int) -> "Gaps":
        if not number:
            return self
        is_first_jump = number > self.highest + 1 and not self.missing
        return Gaps(self.numbered + 1, max(number, self.highest), seq if is_first_jump else self.seq)
