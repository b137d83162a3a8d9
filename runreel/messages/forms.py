"""The forms in which a conversation can be sent to a model."""

from collections.abc import Callable, Iterable
from typing import NamedTuple

from runreel.errors import InvalidInput
from runreel.messages import anthropic, definitions, gemini, openai_chat, openai_responses
from runreel.messages.message import Message, Part
from runreel.messages.parameters import ANTHROPIC, GEMINI, OPENAI, RESPONSES
from runreel.schema.values import Record


class Form(NamedTuple):
    name: str
    label: str
    write_messages: Callable[[Iterable[Message]], list[Record]]
    # Each gives None for what the form has no place for.
    write_part: Callable[[Part], Record | None]
    write_tool: Callable[[definitions.Definition], Record | None]
    # Whether it takes the system prompt beside the messages, and wants those to begin and end with the user's turn.
    is_dialogue: bool
    has_files_in_results: bool


FORMS = {
    form.name: form
    for form in (
        Form(
            OPENAI,
            "OpenAI Chat",
            openai_chat.write_messages,
            openai_chat.write_part,
            definitions.for_openai,
            is_dialogue=False,
            has_files_in_results=False,
        ),
        Form(
            RESPONSES,
            "OpenAI Responses",
            openai_responses.write_messages,
            openai_responses.write_part,
            definitions.for_responses,
            is_dialogue=False,
            has_files_in_results=True,
        ),
        Form(
            ANTHROPIC,
            "Anthropic",
            anthropic.write_messages,
            anthropic.write_part,
            definitions.for_anthropic,
            is_dialogue=True,
            has_files_in_results=True,
        ),
        Form(
            GEMINI,
            "Gemini",
            gemini.write_messages,
            gemini.write_part,
            definitions.for_gemini,
            is_dialogue=True,
            has_files_in_results=False,
        ),
    )
}


def form_named(name: str) -> Form:
    if name not in FORMS:
        raise InvalidInput(f"`format` must be one of {', '.join(FORMS)}.")
    return FORMS[name]
