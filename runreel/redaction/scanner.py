"""Runs a policy's rules over a text: one pass to learn which rules may match, then only those."""

import re
from bisect import bisect_left, bisect_right
from collections.abc import Sequence
from functools import cache
from itertools import accumulate

from runreel.redaction import commands, credentials, personal, phones, typed
from runreel.redaction.assignments import Assignments
from runreel.redaction.engine import AnyOf, Regex, RegexSet
from runreel.redaction.listed import Literals, Phrases, ProjectPattern
from runreel.redaction.masks import MASK_START, Secret, merged, outside_masks
from runreel.redaction.names import LONGEST_NAME, NAME_ENDING
from runreel.redaction.policy import Policy, check_pattern
from runreel.redaction.private_keys import PrivateKeys
from runreel.redaction.rules import Rule
from runreel.redaction.tokens import VendorTokens

_MOST_KEYS_KEPT = 2000
_FEWEST_SCANNED_TOGETHER = 10
# A search can run to the end of what is joined, once for each text in it.
_MOST_SCANNED_TOGETHER = 200
_COLOUR = re.compile(rb"(?:\x1b\[[0-9;]{0,40}+[mK])++")
_ANCHOR = re.compile(r"(?<!\[)\^|\\\[\^|\$|\\[Az]")
_SECRET_RULES: tuple[Rule, ...] = (
    PrivateKeys(),
    VendorTokens(),
    *credentials.RULES,
    commands.COMMANDS,
    *typed.RULES,
    Assignments(),
    *phones.RULES,
)


class _RuleSet:
    def __init__(self, rules: Sequence[Rule], signs: Sequence[str] = (), *, unicode: bool = False) -> None:
        """`signs` are patterns that belong to no rule, but show that a JSON value needs a closer look."""
        self.rules = rules
        self._owners = [rule for rule in rules for _ in rule.triggers]
        patterns = [*(trigger for rule in rules for trigger in rule.triggers), *signs]
        self.triggers = RegexSet(patterns, unicode=unicode)
        self.any_trigger = AnyOf(patterns)

    def triggered_by(self, data: bytes) -> Sequence[Rule]:
        hits = self.triggers.matching(data)
        return list(dict.fromkeys(self._owners[hit] for hit in hits if hit < len(self._owners))) if hits else ()


@cache
def _standard_rules(builtin: bool, with_personal: bool) -> _RuleSet:
    """Shared between policies, so that one project's patterns cost only their own compilation."""
    rules = (*(_SECRET_RULES if builtin else ()), *(personal.RULES if with_personal else ()))
    names = f"(?:{NAME_ENDING}|{phones.PHONE_FIELD}|{personal.SANDBOX_FIELD})\\x00"
    return _RuleSet(rules, [names, commands.SIGN, typed.SIGN] if builtin else [names])


def _with_plain_copy(text: bytes) -> bytes:
    return text + _COLOUR.sub(b"", text) if b"\x1b" in text else text


class Scanner:
    def __init__(self, policy: Policy) -> None:
        for pattern in (*policy.patterns, *policy.exceptions):
            check_pattern(pattern)
        self.literals = Literals(policy.literals)
        self.phrases = Phrases(policy.phrases) if policy.phrases else None
        listed: list[Rule] = [ProjectPattern(pattern) for pattern in policy.patterns]
        if self.literals.triggers:
            listed.append(self.literals)
        self._standard = _standard_rules(policy.builtin, policy.personal) if policy.builtin or policy.personal else None
        self._listed = _RuleSet(listed, unicode=True) if listed else None
        self._rule_sets = [rules for rules in (self._standard, self._listed) if rules]
        self._exceptions = [Regex(pattern, unicode=True) for pattern in policy.exceptions]
        self._has_anchors = any(_ANCHOR.search(pattern) for pattern in policy.patterns)
        self._plain_keys: set[str] = set()

    def is_plain_key(self, key: str) -> bool:
        """True only if there is nothing to mask in a key of an object. The same few come again and again."""
        if key in self._plain_keys:
            return True
        if len(key) > LONGEST_NAME or len(self._plain_keys) >= _MOST_KEYS_KEPT or self.secrets_in(key.encode()):
            return False
        self._plain_keys.add(key)
        return True

    def is_clean(self, text: bytes) -> bool:
        """True only if none of a flattened value's strings holds a secret or is the name of one."""
        if self.phrases and (self.phrases.may_be_in_numbers or self.phrases.occur_in(text)):
            return False
        text = _with_plain_copy(text)
        return not (self._has_anchors or any(rules.triggers.matching(text) for rules in self._rule_sets))

    def suspects(self, texts: Sequence[bytes]) -> set[int]:
        """The positions of the texts that are not clean, and perhaps of a few that are."""
        if self._listed or self.phrases or not self._standard or len(texts) < _FEWEST_SCANNED_TOGETHER:
            return {at for at, text in enumerate(texts) if not self.is_clean(text)}
        found = set()
        for first in range(0, len(texts), _MOST_SCANNED_TOGETHER):
            some = list(map(_with_plain_copy, texts[first : first + _MOST_SCANNED_TOGETHER]))
            joined, ends, position = b"".join(some), list(accumulate(map(len, some))), 0
            while match := self._standard.any_trigger.compiled.search(joined, position):
                at = bisect_right(ends, match.start())
                found.add(first + at)
                position = ends[at]
        return found

    def secrets_in(self, data: bytes, *, unfinished: bool = False, known: Secret | None = None) -> list[Secret]:
        """What to mask, in order. `known` is a secret that the caller has told from its place in a JSON value."""
        secrets = self._find(data, unfinished)
        if b"\x1b" in data:
            secrets += self._find_across_colours(data, unfinished)
        if self.phrases:
            secrets += self.phrases.find(data)
        if known and not self._is_excepted(data, known):
            secrets.append(known)
        if not secrets:
            return secrets
        return list(outside_masks(data, merged(secrets))) if MASK_START in data else merged(secrets)

    def _find(self, data: bytes, unfinished: bool) -> list[Secret]:
        rules = [*self._standard.triggered_by(data)] if self._standard else []
        if self._listed:
            # Their triggers match only whole secrets.
            rules += self._listed.rules if unfinished else self._listed.triggered_by(data)
        return [
            secret for rule in rules for secret in rule.find(data, unfinished) if not self._is_excepted(data, secret)
        ]

    def _find_across_colours(self, data: bytes, unfinished: bool) -> list[Secret]:
        """grep and jq put colour codes between a name and its value, and even inside a key."""
        secrets = self._find(_COLOUR.sub(b"", data), unfinished)
        if not secrets:
            return secrets
        places: list[int] = []
        removed = [0]
        for code in _COLOUR.finditer(data):
            places.append(code.start() - removed[-1])
            removed.append(removed[-1] + len(code[0]))
        return [
            secret._replace(
                start=secret.start + removed[bisect_right(places, secret.start)],
                end=secret.end + removed[bisect_left(places, secret.end)],
            )
            for secret in secrets
        ]

    def _is_excepted(self, data: bytes, secret: Secret) -> bool:
        # Someone asked for this very string to go, which outweighs a general exception.
        if not self._exceptions or secret.kind == "hidden":
            return False
        return any(exception.compiled.fullmatch(data[secret.start : secret.end]) for exception in self._exceptions)
