"""Finds the recorded call that a request repeats: by its place in the conversation, and never by a guess."""

from collections import defaultdict
from operator import eq
from typing import NamedTuple

from runreel.rerun.calls import RecordedCall
from runreel.rerun.differences import Difference, differences, differences_in_turns, has_same_prompt
from runreel.rerun.requests import Asked


class Match(NamedTuple):
    call: RecordedCall
    differences: list[Difference]


class Miss(NamedTuple):
    # As the end of a sentence.
    reason: str
    # The unused call that is most like it.
    nearest: RecordedCall | None = None
    differences: tuple[Difference, ...] = ()


class Matcher:
    def __init__(self, calls: list[RecordedCall]) -> None:
        # In the order of the recording.
        self.unused = dict.fromkeys(calls)
        self._by_place: dict[int, list[RecordedCall]] = defaultdict(list)
        for call in calls:
            self._by_place[call.asked.place].append(call)

    def take(self, now: Asked, api: str, may_be_reworded: bool) -> Match | Miss:
        """With `may_be_reworded`, the only call at a place is taken even if the user's words have changed."""
        here = [call for call in self._by_place.get(now.place, ()) if call.asked.has_tools in (None, now.has_tools)]
        free = [call for call in here if call in self.unused or call.is_lookup]
        alike = [Match(call, list(differences(call, now, api))) for call in free if has_same_prompt(call, now)]
        if equal := [match for match in alike if not match.differences]:
            return self._use(max(equal, key=lambda match: self._preference(match.call, now)))
        # A failed attempt does not compete with the one that went through.
        alike = [match for match in alike if not match.call.is_optional]
        if len(alike) == 1:
            return self._use(alike[0])
        if alike:
            nearest = min(alike, key=lambda match: _size(match.differences))
            reason = f"differs from each of {len(alike)} recorded calls that it could be"
            return Miss(reason, nearest.call, tuple(nearest.differences))
        needed = [call for call in here if not call.is_optional]
        if may_be_reworded and now.has_tools is not None and len(needed) == 1 and needed[0] in free:
            return self._use(Match(needed[0], list(differences(needed[0], now, api))))
        return self._miss(now, api, here)

    def _preference(self, call: RecordedCall, now: Asked) -> tuple[int, bool, bool]:
        """Calls can differ in nothing but an id or a date, and then that tells them apart. Else the earliest wins."""
        return sum(map(eq, call.asked.noise, now.noise)), call in self.unused, not call.is_optional

    def _use(self, match: Match) -> Match:
        self.unused.pop(match.call, None)
        return match

    def _miss(self, now: Asked, api: str, here: list[RecordedCall]) -> Miss:
        if any(call not in self.unused and not any(differences(call, now, api)) for call in here):
            return Miss("is made more often than it was recorded")
        left = [call for call in self.unused if not call.is_optional]
        near = [call for call in left if call.asked.place == now.place]
        if found := [Match(call, list(differences(call, now, api))) for call in near]:
            nearest = min(found, key=lambda match: _size(match.differences))
            return Miss("is not in the recording", nearest.call, tuple(nearest.differences))
        if now.has_tools is None:
            return Miss("is not in the recording")
        if call := next((call for call in left if call.asked.has_tools in (None, now.has_tools)), None):
            changed = (*differences_in_turns(call.asked, now), *differences(call, now, api))
            return Miss("is not in the recording", call, changed)
        return Miss("is not in the recording" if left else "comes after the recording's last call")


def _size(found: list[Difference]) -> int:
    """How many words are in only one of the two."""
    return sum(len(set(each.recorded.split()) ^ set(each.now.split())) for each in found)
