"""What spans say of their user, version, environment and tags, and how that is kept from outsiders."""

import json
import re
from collections.abc import Collection, Iterator

from runreel.otlp.evaluations import EVALUATION
from runreel.schema.events import EventData, RawEvent, plain
from runreel.schema.values import Json, Record, as_dict, as_list, unpacked

# By column. Of one span's attributes, the first here counts.
NAMES = {
    "user_id": (
        *("user.id", "langfuse.user.id", "enduser.id", "traceloop.association.properties.user_id"),
        *("ai.telemetry.metadata.userId", "langsmith.metadata.user_id"),
    ),
    "version": ("service.version", "langfuse.release", "langfuse.version"),
    "environment": ("deployment.environment.name", "deployment.environment", "langfuse.environment"),
}
_COLUMNS = [(name, column) for column, names in NAMES.items() for name in names]
TAGS = ("tag.tags", "langfuse.trace.tags", "langfuse.tags", "ai.telemetry.metadata.tags")
_ALL_NAMES = frozenset((*TAGS, *dict(_COLUMNS)))
# Besides those, what else describes the user, and the same things under a framework's or a team's own prefix.
_PRIVATE_NAME = re.compile(
    r"(?:end)?user\.(?:id|email|name|full_name|hash|roles?|pseudo|account|scope).*|.+\.(?:user_?id|environment|tags)",
    re.IGNORECASE,
)
_FIELDS = ("attributes", "resource", "spanEvents", "links")
# Where providers take the id of the end user.
_USER_PARAMETERS = ("user", "safety_identifier", "metadata")
_HIDDEN = "[hidden]"
# A shorter value would be found inside other words.
_SHORTEST_PART = 6


def holders_in(event: EventData | RawEvent) -> list[Record]:
    """The sets of attributes that say something of this, the span's own before its resource's."""
    attributes = as_dict(event.get("attributes"))
    holders = (attributes, as_dict(as_dict(attributes.get("log")).get("attributes")), as_dict(event.get("resource")))
    return [holder for holder in holders if not _ALL_NAMES.isdisjoint(holder)]


def values_in(holders: list[Record]) -> dict[str, str]:
    """By column."""
    found: dict[str, str] = {}
    for holder in holders:
        for name, column in _COLUMNS:
            if name in holder and column not in found and (text := _text(holder[name])):
                found[column] = text
    return found


def tags_in(holders: list[Record]) -> Iterator[str]:
    """They come as a list, as its JSON, or one alone."""
    for given in [holder[name] for holder in holders for name in TAGS if name in holder]:
        listed = unpacked(given)
        yield from filter(None, map(_text, as_list(listed) or [listed]))


def _text(value: Json) -> str:
    return str(value).strip() if type(value) in (str, int, float) else ""


def hide_in_span(event: EventData, known: Collection[str]) -> None:
    """In place. `known` are the session's values, which a span may repeat under any name. Scores go too."""
    fields = plain(event)
    if fields.keys().isdisjoint(_FIELDS):
        return
    values = {*known, *values_in(holders_in(event)).values()} - {""}
    for name in fields.keys() & _FIELDS if "spanId" in fields else ():
        fields[name] = _without(fields[name], values)


def hide_in_parameters(parameters: Json, user_id: str) -> Json:
    if not (user_id and isinstance(parameters, dict)) or parameters.keys().isdisjoint(_USER_PARAMETERS):
        return parameters
    return parameters | {name: _without(parameters[name], {user_id}) for name in _USER_PARAMETERS if name in parameters}


def _without(value: Json, values: set[str]) -> Json:
    if isinstance(value, dict):
        return {name: _without(member, values) for name, member in value.items() if not _is_private(name)}
    if isinstance(value, list):
        return [_without(member, values) for member in value if as_dict(member).get("name") != EVALUATION]
    if not isinstance(value, str):
        return _HIDDEN if len(text := _text(value)) >= _SHORTEST_PART and text in values else value
    if value in values:
        return _HIDDEN
    for each in sorted(values, key=len, reverse=True):
        value = value.replace(json.dumps(each), f'"{_HIDDEN}"')
        if len(each) >= _SHORTEST_PART:
            value = value.replace(each, _HIDDEN)
    return value


def _is_private(name: str) -> bool:
    return name in _ALL_NAMES or name.startswith("gen_ai.evaluation.") or _PRIVATE_NAME.fullmatch(name) is not None
