"""Checks what a request or an imported log says about a session."""

from collections.abc import Mapping
from typing import Any

from rest_framework import serializers

from runreel.errors import InvalidInput
from runreel.schema.events import LARGEST_SEQ, MAX_NAME_LENGTH
from runreel.schema.provenance import LONGEST_VALUE, MAX_TAG_LENGTH, MOST_TAGS


class Continues(serializers.Serializer):
    sessionId = serializers.CharField(max_length=MAX_NAME_LENGTH, trim_whitespace=False)
    seq = serializers.IntegerField(min_value=0, max_value=LARGEST_SEQ, required=False, allow_null=True)


def _provenance(help_text: str) -> serializers.CharField:
    return serializers.CharField(
        required=False, allow_blank=True, allow_null=True, max_length=LONGEST_VALUE, help_text=help_text
    )


class SessionFields(serializers.Serializer):
    title = serializers.CharField(required=False, allow_blank=True)
    agentTaskMode = serializers.CharField(required=False, allow_blank=True)
    userId = _provenance("Whom the agent worked for.")
    version = _provenance("Of the agent, such as a release or a commit.")
    environment = _provenance("Such as `production`.")
    tags = serializers.ListField(
        child=serializers.CharField(max_length=MAX_TAG_LENGTH), max_length=MOST_TAGS, required=False
    )
    metadata = serializers.DictField(required=False, help_text="Merged into what is there; null removes a key.")
    pinned = serializers.BooleanField(required=False)
    continues = Continues(required=False, allow_null=True, help_text="The run and seq that this one resumes.")
    logTitle = serializers.CharField(
        required=False, write_only=True, help_text="The name that an imported log has. A `title` outranks it."
    )
    readerVersion = serializers.IntegerField(
        required=False,
        write_only=True,
        min_value=0,
        max_value=LARGEST_SEQ,
        help_text="Sent by an import. After a higher one, events replace the stored ones with their ids.",
    )
    imported = serializers.BooleanField(
        required=False, write_only=True, help_text="Sent by an import, so that what has happened so far alerts nobody."
    )
    ended = serializers.BooleanField(required=False, write_only=True, help_text="Marks a running session as stopped.")


def validated(serializer: type[serializers.Serializer], data: Mapping[str, Any]) -> dict[str, Any]:
    form = serializer(data=data)
    if not form.is_valid():
        errors = dict(form.errors)
        for name, field in form.fields.items():
            if name in errors and isinstance(field, serializers.ChoiceField):
                errors[name] = f"{errors[name][0]} Use one of: {', '.join(map(str, field.choices))}."
        raise InvalidInput(" ".join(_field_errors(errors)))
    return dict(form.validated_data)


def _field_errors(detail: Any, path: str = "") -> list[str]:
    if isinstance(detail, dict):
        return [line for name, inner in detail.items() for line in _field_errors(inner, f"{path}.{name}".lstrip("."))]
    if isinstance(detail, list):
        return [line for inner in detail for line in _field_errors(inner, path)]
    return [f"`{path}`: {detail}"]
