"""Masking JSON values, where a name and its secret are separate strings."""

import re
from collections import Counter

from runreel.redaction import personal, phones, typed
from runreel.redaction.commands import COMMANDS
from runreel.redaction.masks import MASK_START, Secret, masked
from runreel.redaction.names import LONGEST_NAME, Name, classify, secret_in
from runreel.redaction.policy import Policy
from runreel.redaction.scanner import Scanner
from runreel.redaction.streams import mask_stored_chunks
from runreel.schema.values import Json, Record

_BLOB_REFERENCE = re.compile(r"blob:[a-z]+/[a-z0-9.+-]{1,80};sha256,[0-9a-f]{64}")
_BINARY_URI_START = re.compile(r"data:(?!text/)[a-z]+/[a-z0-9.+-]{1,80}(?:;[a-z]{1,20}=[a-z0-9.-]{1,20})?;base64,")
_BASE64_BYTES = b"ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789+/="
_SANDBOX_FIELD = re.compile(personal.SANDBOX_FIELD + "$")
_PHONE_FIELD = re.compile(phones.PHONE_FIELD + "$")
_NAME_FIELDS = ("name", "key", "Name", "Key")
_VALUE_FIELDS = ("value", "Value", "stringValue")
# A mask is a new word boundary, which can bring to light a secret that touched the masked one.
_MOST_PASSES = 4


def is_binary(text: str) -> bool:
    if not text.startswith(("data:", "blob:")):
        return False
    if header := _BINARY_URI_START.match(text):
        return not text[header.end() :].encode().translate(None, _BASE64_BYTES)
    return _BLOB_REFERENCE.fullmatch(text) is not None


def mask_text(scanner: Scanner, text: str, found: Counter[str] | None, known: Secret | None = None) -> str:
    if is_binary(text):
        return text
    for _ in range(_MOST_PASSES):
        data = text.encode()
        secrets = scanner.secrets_in(data, known=known)
        if not secrets:
            break
        text, known = masked(data, secrets, found), None
    return text


class ValueMasker:
    """One walk over one value."""

    def __init__(self, scanner: Scanner, policy: Policy, found: Counter[str] | None) -> None:
        self._scanner = scanner
        self._policy = policy
        self._found = found

    def visit(self, value: Json, name: str = "") -> Json:
        if isinstance(value, str):
            return mask_text(self._scanner, value, self._found, self._secret_under(name, value))
        if isinstance(value, dict):
            return self._visit_object(value, name)
        if isinstance(value, list):
            return self._visit_list(value, name)
        if (type(value) is int and self._holds_secret_numbers(name)) or self._may_hold_phrase(value):
            text = self.visit(str(value), name)
            return value if text == str(value) else text
        return value

    def _visit_list(self, members: list[Json], name: str) -> list[Json]:
        if all(isinstance(line, str) for line in members) and any("PRIVATE KEY" in line for line in members):
            # A patch or a file can come as a list of lines, none of which gives the key away alone.
            lines = mask_stored_chunks(self._scanner, [line + "\n" for line in members], found=self._found)
            members = [line.removesuffix("\n") for line in lines]
        members = self._without_passwords(members)
        return [self.visit(member, _name_in_list(members, index) or name) for index, member in enumerate(members)]

    def _without_passwords(self, words: list[Json]) -> list[Json]:
        """A command can come as a list of its words."""
        if not self._policy.builtin or not any(
            isinstance(word, str) and word.startswith(("-", "/p:")) for word in words
        ):
            return words
        secrets = COMMANDS.among([word if isinstance(word, str) else "" for word in words])
        return [
            mask_text(self._scanner, word, self._found, secrets[at]) if at in secrets else word
            for at, word in enumerate(words)
        ]

    def _visit_object(self, record: Record, outer_name: str) -> Record:
        label = next((record[field] for field in _NAME_FIELDS if isinstance(record.get(field), str)), outer_name)
        if isinstance(program := record.get("command"), str) and isinstance(words := record.get("args"), list):
            record = record | {"args": self._without_passwords([program.rpartition(" ")[2], *words])[1:]}
        typed_fields = self._typed_password_fields(record)
        result: Record = {}
        repeats: Counter[str] = Counter()
        for key, member in record.items():
            new_key = masked_key = (
                key if self._scanner.is_plain_key(key) else mask_text(self._scanner, key, self._found)
            )
            while new_key != key and (new_key in result or new_key in record):
                repeats[masked_key] += 1
                new_key = f"{masked_key} ({repeats[masked_key] + 1})"
            name = label if key in _VALUE_FIELDS else key
            result[new_key] = self.visit(member, "password" if key in typed_fields else name)
        return result

    def _typed_password_fields(self, record: Record) -> list[str]:
        fields = [field for field in typed.TYPED_FIELDS if field in record]
        return fields if fields and self._policy.builtin and typed.types_password(record.items()) else []

    def _secret_under(self, name: str, value: str) -> Secret | None:
        if not name or not value:
            return None
        if self._policy.personal and _SANDBOX_FIELD.search(name[-LONGEST_NAME:]):
            data = value.encode()
            return None if data.startswith(MASK_START) else Secret(0, len(data), "sandbox-link")
        meaning = self._meaning_of(name)
        return secret_in(meaning, value.encode()) if meaning else None

    def _may_hold_phrase(self, value: Json) -> bool:
        phrases = self._scanner.phrases
        return phrases is not None and phrases.may_be_in_numbers and type(value) in (int, float)

    def _holds_secret_numbers(self, name: str) -> bool:
        return self._meaning_of(name) is Name.PASSWORD or _PHONE_FIELD.search(name[-LONGEST_NAME:]) is not None

    def _meaning_of(self, name: str) -> Name | None:
        return classify(name[-LONGEST_NAME:].encode()) if self._policy.builtin else None


def _name_in_list(members: list[Json], index: int) -> str:
    """The member before this one, if the two are a header's name and value, or a flag and its argument."""
    previous, member = members[index - 1], members[index]
    if index == 0 or not isinstance(previous, str) or not isinstance(member, str) or len(previous) > LONGEST_NAME:
        return ""
    name = previous.encode()
    if " " in previous or classify(name) is None:
        return ""
    if previous.startswith("--"):
        return "" if member.startswith("-") else previous
    # A schema's `"required": ["password", "email"]` is a list of names.
    is_field_name = member.replace("_", "").isalpha() and member[1:] != member[1:].upper() and len(member) < 20
    return previous if len(members) == 2 and not is_field_name else ""
