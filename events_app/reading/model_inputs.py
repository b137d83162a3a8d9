"""What a model call was sent, from the message pool and from the earlier calls that a recorder's call refers to."""

from collections.abc import Iterable
from itertools import chain
from typing import NamedTuple

from events_app.reading.replay import Replay
from events_app.storage import message_pool
from runreel.analysis.model_inputs import MOST_MESSAGES, whole_input
from runreel.schema.events import EventFields
from runreel.schema.values import Json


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
        lambda event: list(chain(*message_pool.ranges_of(replay.session, event))),
        last,
    )
    bodies = dict(replay.messages(sorted(set(filter(None, numbers))), whole))
    messages = [bodies[number]["message"] if number in bodies else None for number in numbers]
    return ModelInput(messages, count > len(numbers) or any("cut" in body for body in bodies.values()))
