"""What a model call was sent, from the message pool and from the earlier calls that a recorder's call refers to."""

from collections.abc import Iterable, Iterator, Sequence
from itertools import chain
from typing import NamedTuple

from events_app.models import ModelCall
from events_app.reading.replay import Replay
from events_app.storage import message_pool
from runreel.analysis.calls import merge
from runreel.analysis.model_inputs import MOST_MESSAGES, same_as, setting_from, whole_input
from runreel.schema.events import EventFields, plain
from runreel.schema.hashes import model_call_id_hash
from runreel.schema.values import Json, Record

_EVENTS_OF_A_CALL = 8


class StoredPool:
    """A session's pool as its audience may read it: with any flag or a clip, there is nothing in it."""

    def __init__(self, replay: Replay) -> None:
        self._replay = replay
        self._settings: dict[str, tuple[list[range], Json]] = {}

    def numbers(self, call: EventFields) -> Sequence[int]:
        return list(chain(*message_pool.ranges_of(self._replay.session, call)))

    def read(self, numbers: Iterable[int], whole: bool) -> Iterator[tuple[int, Record]]:
        return self._replay.messages(numbers, whole)

    def setting(self, call: EventFields, name: str) -> Json:
        if not (ranges := message_pool.ranges_of(self._replay.session, call, name)):
            # The first release left them in the event.
            return plain(call).get(name)
        # Most calls have those of the call before.
        if name not in self._settings or self._settings[name][0] != ranges:
            values = [body["message"] for _, body in self.read(chain(*ranges), whole=True)]
            self._settings[name] = (ranges, setting_from(name, values))
        return self._settings[name][1]


def setting_of(replay: Replay, call: EventFields, name: str) -> Json:
    """A call's `tools` or `parameters`, which may be those of an earlier call that it names."""
    if id_hash := model_call_id_hash(plain(call).get(same_as(name))):
        rows = ModelCall.objects.filter(session=replay.session, id_hash=id_hash).order_by("seq").values("row")[:1]
        call = merge(event for event, _ in replay.read(replay.events().filter(row__in=rows)[:_EVENTS_OF_A_CALL]))
    return StoredPool(replay).setting(call, name)


class ModelInput(NamedTuple):
    # None for each that was not recorded.
    messages: list[Json]
    is_cut: bool


def model_input(
    replay: Replay, call: EventFields, earlier: Iterable[int], whole: bool, last: int = MOST_MESSAGES
) -> ModelInput:
    """Its last messages. `call` was read without `inputs`; `earlier` are model calls' seqs, the latest first."""
    numbers, count = whole_input(
        call,
        (event for event, _ in replay.each(earlier, first_read=2 * last)),
        StoredPool(replay).numbers,
        last,
    )
    bodies = dict(replay.messages(sorted(set(filter(None, numbers))), whole))
    messages = [bodies[number]["message"] if number in bodies else None for number in numbers]
    return ModelInput(messages, count > len(numbers) or any("cut" in body for body in bodies.values()))
