import re
from dataclasses import dataclass
from itertools import islice

from django.utils.html import format_html_join
from django.utils.safestring import SafeString

from runreel.analysis.passages import readable
from runreel.schema.matching import Text, fold

_BEFORE, _AFTER = 60, 160
_MOST_TERMS = 12


def terms_in(query: str) -> list[str]:
    """What was typed, folded and split at spaces. Quotation marks keep a phrase together."""
    terms = (phrase or word.strip('"') for phrase, word in re.findall(r'"([^"]+)"|(\S+)', fold(query)))
    return [term.strip() for term in terms if term.strip()][:_MOST_TERMS]


@dataclass
class Snippet:
    """Plain and matched text in turn, beginning with plain."""

    parts: list[str]

    def __str__(self) -> str:
        return "".join(self.parts)

    @property
    def html(self) -> SafeString:
        pairs = zip(self.parts[::2], [*self.parts[1::2], None], strict=True)
        return format_html_join("", "{}{}", ((plain, _marked(matched)) for plain, matched in pairs))


def _marked(text: str | None) -> SafeString:
    return format_html_join("", "<mark>{}</mark>", [(text,)] if text else [])


def snippet_of(recorded: str, terms: list[str]) -> Snippet:
    """The text around the first term that it holds, with every term marked."""
    text = readable(recorded)
    whole = Text(text)
    start, end = min((place for term in terms for place in islice(whole.places_of(term), 1)), default=(0, 0))
    start, end = max(0, start - _BEFORE), end + _AFTER
    shown = "…" * (start > 0) + " ".join(text[start:end].replace("\b", "").split()) + "…" * (end < len(text))
    parts, position = [], 0
    for first, last in sorted({place for term in terms for place in Text(shown).places_of(term)}):
        if last > position:
            parts += [shown[position:first], shown[max(first, position) : last]]
            position = last
    return Snippet([*parts, shown[position:]])
