"""What differs between any two runs of one task, and so is no difference: dates, timings and ids."""

import re
from collections.abc import Iterable

from runreel.errors import InvalidInput

_MONTH = r"(?:Jan|Feb|Mar|Apr|May|Jun|Jul|Aug|Sep|Oct|Nov|Dec)(?:uary|ruary|ch|il|e|y|ust|t|tember|ober|ember)?\.?"
_WEEKDAY = r"(?:(?:Mon|Tues?|Wed(?:nes)?|Thu(?:rs)?|Fri|Sat(?:ur)?|Sun)(?:day)?,? )?"
_CLOCK = r"\d\d?:\d\d(?::\d\d(?:[.,]\d+)?)?(?:\s?[AaPp][Mm]\b)?(?:Z|\s?[+-]\d\d:?\d\d| (?:UTC|GMT|[A-Z]{1,2}[SD]T)\b)?"
_DAY = r"\d\d?(?:st|nd|rd|th)?"
_DATES = (
    r"\d{4}[-/]\d\d?[-/]\d\d?",
    r"\d\d?/\d\d?/\d{4}",
    r"\d\d\.\d\d\.\d{4}",
    r"\d{4}年\d\d?月\d\d?日",
    rf"{_MONTH} +{_DAY},? (?:{_CLOCK} )?\d{{4}}",
    rf"{_DAY} {_MONTH},? \d{{4}}",
    # As `ls -l` has it.
    rf"{_MONTH} +{_DAY}(?= {_CLOCK})",
)
_SPAN = r"(?:\d+[hm] ?){0,2}\d+(?:\.\d+)?(?:e-\d+)? ?(?:[nµμum]s|s|secs?|(?:milli)?seconds?)\b"
# A label that stays, and the figure after it.
_LABELLED = (
    r"(?:duration|elapsed|latency|took|wall[_ ]?time)(?:[_ ]?(?:ms|s|seconds|time))?",
    r"pid|pgid|process id|chunk[_ ]id|original[_ ]token[_ ]count",
)
_KINDS = {
    # A limit is a setting, and changing it is a change.
    "kept": rf"(?i:timeout|limit|within|every|interval|deadline|sleep|ttl)\W{{1,4}}(?:(?:of|is|to) )?{_SPAN}",
    "date": rf"{_WEEKDAY}(?:{'|'.join(_DATES)})(?:(?:T|,? | at ){_CLOCK})?",
    "time": rf"(?=\d\d?:\d\d:\d\d){_CLOCK}|1[6-9]\d{{8}}(?:\d{{3}}){{0,3}}(?:\.\d+)?\b",
    "id": "|".join(
        (
            r"(?i:[0-9a-f]{8}(?:-[0-9a-f]{4}){3}-[0-9a-f]{12})",
            # Made up by a program, since a word or a count does not mix letters and digits at this length.
            r"(?=[a-f]*\d)(?=\d*[a-f])[0-9a-f]{12,}\b",
            r"[a-z]{2,10}[_-](?=[a-z]*[A-Z0-9])(?=[A-Za-z]*\d)[A-Za-z0-9]{16,}\b",
            r"0x[0-9a-f]{8,16}\b",
            r"(?<=/)tmp(?:[a-z0-9_]{8}|\.[A-Za-z0-9]{10})\b",
        )
    ),
    "duration": _SPAN,
    "number": rf"(?P<label>(?i:{'|'.join(_LABELLED)})\\?[\"']?[:= ]{{1,3}}\\?[\"']?)(?=[a-f]*\d|[a-f]{{6}}\b)"
    r"[0-9a-f]+(?:\.\d+)?(?:e?-\d+)?(?: ?(?:[nµμum]s|s|secs?|(?:milli)?seconds?))?\b",
    "folder": r"(?<=\.gemini/tmp/)[\w.-]+|(?<=/)pytest-of-[\w.-]+/pytest-\d+(?:/popen-gw\d+)?",
    # Coding agents name their own folder in their prompts.
    "home": r"(?<=/)(?<![\w./-]/)[\w.@/-]{1,300}?(?=/\.(?:codex|gemini|claude|pi|agents)/)",
    "port": r"(?:(?<=127\.0\.0\.1:)|(?<=localhost:))[3-6]\d{4}\b",
    "zone": r"(?<=<timezone>)[\w/+-]+",
}
# Each begins a word, which also spares most of a text from being tried. JSON text has its line ends as letters.
_WORD_START = r"(?:(?<![A-Za-z0-9])|(?<=\\[nt]))(?=\w)"
_BUILT_IN = re.compile(f"{_WORD_START}(?:{'|'.join(f'(?P<{kind}>{each})' for kind, each in _KINDS.items())})")

# A kind of noise, and the text that it stood for.
Found = tuple[str, str]


class Noise:
    def __init__(self, patterns: Iterable[str] = ()) -> None:
        self._own = list(map(_compiled, patterns))

    def without(self, text: str) -> tuple[str, tuple[Found, ...]]:
        """The text with a mark such as `<date>` for each piece of noise, and those pieces."""
        found: list[Found] = []

        def blank(match: re.Match[str]) -> str:
            kind = (match.re is _BUILT_IN and match.lastgroup) or "noise"
            if kind == "kept" or not match[0]:
                return match[0]
            found.append((kind, match[0]))
            return f"{match['label'] if kind == 'number' else ''}<{kind}>"

        for pattern in (*self._own, _BUILT_IN):
            text = pattern.sub(blank, text)
        return text, tuple(found)


def _compiled(pattern: str) -> re.Pattern[str]:
    try:
        return re.compile(pattern, re.MULTILINE)
    except (re.error, OverflowError, RecursionError) as error:
        raise InvalidInput(f"The noise pattern {pattern!r} is not a valid regular expression: {error}.") from None
