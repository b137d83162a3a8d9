"""Log lines that hold no key and no recorded text."""

import logging
import re

from runreel.redaction import Policy, redactor_for
from runreel.schema.values import clean_text

# PostgreSQL quotes the offending row on these lines of an error.
_QUOTED_DATA = re.compile(r"^(DETAIL|CONTEXT|LINE \d+):.*$", re.MULTILINE)


class RedactingFormatter(logging.Formatter):
    def __init__(self) -> None:
        super().__init__("%(asctime)s %(levelname)s %(name)s %(message)s")

    def format(self, record: logging.LogRecord) -> str:
        return redactor_for(Policy()).text(_QUOTED_DATA.sub(r"\1: (left out)", clean_text(super().format(record))))
