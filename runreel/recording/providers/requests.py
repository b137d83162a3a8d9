"""Reading a model's request for the log."""

from typing import NamedTuple

from runreel.messages.message import Message, ToolCall
from runreel.messages.reading import is_from_model, read_message
from runreel.redaction.masks import mask
from runreel.schema.values import Json, as_records

# A request's body can hold the credentials of an MCP server, a gateway or a data source.
_CREDENTIALS = frozenset(
    (
        "headers",
        "extraheaders",
        "authorization",
        "authorizationtoken",
        "authentication",
        "apikey",
        "apikeystring",
        "authconfig",
        "domainsecrets",
    )
)
# Inside these, such a name is that of a tool's argument.
_SCHEMAS = ("schema", "properties")


class Newest(NamedTuple):
    """The end of a model's input."""

    # What follows the model's last message.
    messages: list[Message]
    # What the model asked for just before them.
    calls: list[ToolCall]
    follows_reply: bool


def newest_messages(messages: list[Json]) -> Newest:
    sent = as_records(messages)
    end = next((at for at in range(len(sent), 0, -1) if is_from_model(sent[at - 1])), 0)
    start = next((at for at in range(end, 0, -1) if not is_from_model(sent[at - 1])), 0)
    calls = [call for each in sent[start:end] for call in read_message(each).calls]
    return Newest(list(map(read_message, sent[end:])), calls, end > 0)


def without_credentials(value: Json, name: str = "") -> Json:
    """Masked by their place, whatever they look like and whatever the policy."""
    plain_name = name.replace("_", "").lower()
    if plain_name in _CREDENTIALS and value:
        return mask("secret")
    if isinstance(value, list):
        return [without_credentials(member) for member in value]
    if isinstance(value, dict) and not plain_name.endswith(_SCHEMAS):
        return {key: without_credentials(member, key) for key, member in value.items()}
    return value
