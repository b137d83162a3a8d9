"""Finds the user's new messages in a model's input."""

from collections import defaultdict, deque
from dataclasses import dataclass, field

from runreel.messages.message import SYSTEM, USER, Message, Text
from runreel.messages.prompts import is_injected
from runreel.messages.reading import role_of
from runreel.messages.replies import Request
from runreel.recording.narration import Narration
from runreel.recording.providers.requests import Newest
from runreel.redaction.masks import between_masks
from runreel.schema.hashes import short_hash
from runreel.schema.values import Json, as_dict, as_records, first_of

_PROMPTS_REMEMBERED = 256


@dataclass
class _Agent:
    # Of its first call's system prompt, tools and model.
    setup: int | None = None
    has_tools: bool = False
    # Digests of the prompts of calls with no tools, while there was no other kind.
    before_tools: deque[int] = field(default_factory=lambda: deque(maxlen=_PROMPTS_REMEMBERED))
    last_reply: int = 0
    # Digests of the prompts since then, which are sent again if a request fails.
    unanswered: deque[int] = field(default_factory=lambda: deque(maxlen=_PROMPTS_REMEMBERED))


class Prompts:
    def __init__(self, narration: Narration) -> None:
        self._narration = narration
        self._agents: dict[str, _Agent] = defaultdict(_Agent)

    def note_reply(self, agent: str) -> None:
        self._agents[agent].last_reply = self._narration.now()
        self._agents[agent].unanswered.clear()

    def unrecorded(self, request: Request, newest: Newest, agent: str) -> list[Message]:
        """Not those of a side call, such as for a title, nor any that the program has recorded."""
        state = self._agents[agent]
        system = [message for message in as_records(request.messages[:1]) if role_of(message) == SYSTEM]
        setup, earlier = short_hash(system, request.tools, request.model), _earlier_turns(request)
        is_first = state.setup is None
        # A call for a title or a route can come before the agent's own first.
        takes_over = request.offers_tools and not state.has_tools
        if is_first or takes_over:
            state.setup, state.has_tools = setup, request.offers_tools
        if not (newest.follows_reply or earlier or setup == state.setup):
            return []
        found = []
        for message in map(_as_typed, newest.messages):
            place = short_hash(len(request.messages), earlier, message.text, message.attachments)
            if message.role == USER and (message.text.strip() or message.attachments) and place not in state.unanswered:
                state.unanswered.append(place)
                is_repeated = takes_over and not newest.follows_reply and short_hash(message.text) in state.before_tools
                if not (
                    self._was_recorded(message.text.strip(), agent, is_first or (takes_over and bool(agent)))
                    or is_repeated
                ):
                    found.append(message)
                if not state.has_tools:
                    state.before_tools.append(short_hash(message.text))
        return [] if newest.follows_reply and self._reports_steps(newest, agent) else found

    def _was_recorded(self, text: str, agent: str, is_first: bool) -> bool:
        """A prompt is often a template around what the user said."""
        notes = [note for note in list(self._narration.messages) if note.agent == agent]
        for note in notes:
            if text in note.text or all(piece in text for piece in between_masks(note.text)):
                self._narration.forget(note)
                return True
        return is_first and bool(notes or agent)

    def _reports_steps(self, newest: Newest, agent: str) -> bool:
        """An agent that does without tool calls gives the model its steps' output in the user's name."""
        since = self._agents[agent].last_reply
        has_stepped = any(step.order > since and step.agent == agent for step in list(self._narration.steps))
        return has_stepped and not any(message.results for message in newest.messages)


def _as_typed(message: Message) -> Message:
    """Without what a harness adds in the user's name, which stays in the call's input."""
    parts = [part for part in message.parts if not (isinstance(part, Text) and is_injected(part.text.strip()))]
    return Message(message.role, parts)


def _earlier_turns(request: Request) -> Json:
    """What names them, if the provider holds them."""
    thread = as_dict(request.parameters.get("thread"))
    return first_of(request.parameters, "previous_response_id", "conversation") or thread.get("previous_message_id")
