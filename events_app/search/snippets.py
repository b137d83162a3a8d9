import re
from dataclasses import dataclass

from django.utils.html import format_html_join
from django.utils.safestring import SafeString

_BEFORE, _AFTER = 60, 160
_MOST_TERMS = 12


def terms_in(query: str) -> list[str]:
    """What was typed, split at spaces. Quotation marks keep a phrase together."""
    terms = (phrase or word.strip('"') for phrase, word in re.findall(r'"([^"]+)"|(\S+)', query))
    return [term for term in terms if term.strip()][:_MOST_TERMS]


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


def snippet_of(text: str, terms: list[str]) -> Snippet | None:
    """The text around the first match; None unless it holds every term."""
    folded = text.casefold()
    if not terms or not all(term.casefold() in folded for term in terms):
        return None
    pattern = re.compile(f"({'|'.join(map(re.escape, sorted(terms, key=len, reverse=True)))})", re.IGNORECASE)
    first = pattern.search(text)
    start, end = (max(0, first.start() - _BEFORE), first.end() + _AFTER) if first else (0, _AFTER)
    shown = "…" * (start > 0) + " ".join(text[start:end].split()) + "…" * (end < len(text))
    return Snippet(pattern.split(shown))
