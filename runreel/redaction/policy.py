"""What a project or a share link wants masked."""

from dataclasses import dataclass

import re2

from runreel.errors import InvalidInput
from runreel.redaction.engine import Regex


@dataclass(frozen=True)
class Policy:
    patterns: tuple[str, ...] = ()
    """Extra RE2 patterns, masked as "custom"."""
    exceptions: tuple[str, ...] = ()
    """RE2 patterns. What one of them matches in full is left alone, unless it is one of the literals."""
    literals: tuple[str, ...] = ()
    """Exact strings, masked as "hidden", also when JSON-escaped or URL-encoded."""
    personal: bool = False
    """Also emails, home-folder user names, IP addresses, signed URL parameters and sandbox links."""
    builtin: bool = True
    """The rules for keys, passwords and mobile numbers."""
    phrases: tuple[str, ...] = ()
    """Like `literals`, but matched as a reader sees them: in any case or spacing, and in numbers too."""


def check_pattern(pattern: str) -> None:
    """Raise InvalidInput unless this can serve as a pattern or an exception."""
    try:
        compiled = Regex(pattern, unicode=True).compiled
    except UnicodeEncodeError:
        raise InvalidInput("The pattern holds half of a surrogate pair.") from None
    except re2.error as error:
        cause = error.args[0].decode(errors="replace") if isinstance(error.args[0], bytes) else error.args[0]
        raise InvalidInput(f"The pattern is not valid RE2 syntax: {cause}.") from None
    # The second sample exposes patterns such as \b, which match nothing only beside a word.
    if any(match.start() == match.end() for sample in (b"", b"a b") for match in compiled.finditer(sample)):
        raise InvalidInput("The pattern matches the empty string. Make it require at least one character.")
