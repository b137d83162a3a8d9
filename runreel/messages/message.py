"""A message in no provider's form: a role, and parts in order."""

from typing import Final

import msgspec

from runreel.schema.values import Json, Record, as_str, as_text, present, unpacked

SYSTEM: Final = "system"
USER: Final = "user"
ASSISTANT: Final = "assistant"
TOOL: Final = "tool"


class Part(msgspec.Struct, kw_only=True):
    # The block that it was read from.
    source: Record = {}
    # Whether it means nothing to another provider, as with a built-in tool's call or redacted thinking.
    provider_only: bool = False

    @property
    def source_type(self) -> str:
        return as_str(self.source.get("type"))


class Text(Part):
    text: str


class Thinking(Part):
    text: str
    is_encrypted: bool = False


class ToolResult(Part):
    call_id: str
    # Text, blocks or any other value, as it came.
    content: Json
    # None if it does not say.
    is_error: bool | None = None
    name: str = ""
    # Whether its form flags a failure, so that its words need not be taken for a sign of one.
    flags_errors: bool = False
    # Besides those in its content.
    attachments: list[Record] | None = None


class ToolCall(Part):
    id: str
    name: str
    # Often JSON text.
    arguments: Json
    # Where the provider ran the tool and reports both in one item.
    result: ToolResult | None = None


class Media(Part):
    """Images and documents, as an event's `attachments`."""

    attachments: list[Record]


class Unknown(Part):
    """Only its `source` can be kept."""


class Message(msgspec.Struct):
    # One of the four above, or any other as it came. An item that is not understood has "".
    role: str
    parts: list[Part]
    id: Json = None

    @property
    def text(self) -> str:
        return "\n\n".join([part.text for part in self.parts if type(part) is Text and part.text])

    @property
    def thinking(self) -> str:
        return "\n\n".join([part.text for part in self.parts if type(part) is Thinking and part.text])

    @property
    def calls(self) -> list[ToolCall]:
        """Those of the agent's own tools."""
        return [part for part in self.parts if type(part) is ToolCall and not part.provider_only]

    @property
    def results(self) -> list[ToolResult]:
        """Those of the agent's own tools."""
        return [part for part in self.parts if type(part) is ToolResult and not part.provider_only]

    @property
    def attachments(self) -> list[Record] | None:
        return [found for part in self.parts if type(part) is Media for found in part.attachments] or None


def arguments_object(arguments: Json) -> Record:
    """A call's arguments for a form that takes only an object."""
    given = unpacked(arguments)
    return given if isinstance(given, dict) else present(input=given)


def arguments_text(arguments: Json) -> str:
    """A call's arguments as the JSON text of an object, spelt as they came if they came as one."""
    is_spelt = isinstance(arguments, str) and isinstance(unpacked(arguments), dict)
    return arguments if is_spelt else as_text(arguments_object(arguments))
