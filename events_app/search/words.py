"""Splits text into index words, in the same way for every database."""

import re
import unicodedata

from runreel.schema.matching import fold

# Chinese, Japanese and Korean put no spaces between words, so their runs are indexed as overlapping pairs.
_UNSPACED = "\u3040-\u30ff\u3400-\u4dbf\u4e00-\u9fff\uac00-\ud7af\uf900-\ufaff\U00020000-\U0002ffff"
_RUNS = re.compile(f"([{_UNSPACED}]+)|([^\\W_{_UNSPACED}]+)")
_ASCII_WORDS = bytes(ord(chr(code).lower()) if code < 128 and chr(code).isalnum() else 32 for code in range(256))
_KEPT_LENGTH = 40
# Anything longer is encoded data.
_LONGEST_WORD = 128
_LETTERS_ALIKE = bytes(32 if code == 32 else ord("x") for code in range(256))
_TOO_LONG = b"x" * (_KEPT_LENGTH + 1)
# PostgreSQL holds a megabyte of words for one document.
_MOST_WORDS = 20_000


def words_in(text: str, is_query: bool = False) -> set[str]:
    if text.isascii():
        words = set(text.encode().translate(_ASCII_WORDS).decode().split())
    else:
        words = set()
        for unspaced, word in _RUNS.findall(unicodedata.normalize("NFC", fold(text))):
            # The last character stands alone too, so that every character begins some word.
            count = len(unspaced) - (is_query and len(unspaced) > 1)
            words.update([word] if word else (unspaced[at : at + 2] for at in range(count)))
    if max(map(len, words), default=0) <= _KEPT_LENGTH:
        return words
    return {word[:_KEPT_LENGTH] for word in words if len(word) <= _LONGEST_WORD}


def document_of(text: str) -> str:
    """The words of a text with spaces between them. They may repeat: the database drops repeats faster than we can."""
    if text.isascii() and len(text) < _MOST_WORDS:
        spaced = text.encode().translate(_ASCII_WORDS)
        if _TOO_LONG not in spaced.translate(_LETTERS_ALIKE):
            return spaced.decode().strip()
    words = words_in(text)
    return " ".join(words if len(words) <= _MOST_WORDS else sorted(words)[:_MOST_WORDS])


def is_lone_character(word: str) -> bool:
    return len(word) == 1 and bool(re.match(f"[{_UNSPACED}]", word))
