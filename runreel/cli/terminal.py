"""Writing recorded text to the user's terminal."""

import re

from runreel.ansi import without_escape_codes
from runreel.values import clean_text

# Control characters but tab and newline, and the marks that reorder text on screen.
_ACTIVE = re.compile("[\x00-\x08\x0b-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069]")


def printable(text: str) -> str:
    """Text that cannot act on a terminal: colours are dropped, and other control codes are spelt out."""
    plain = without_escape_codes(clean_text(text)).replace("\r\n", "\n")
    return _ACTIVE.sub(lambda control: control[0].encode("unicode_escape").decode(), plain)
