"""Masking secrets in text, JSON values and streams, for the server and the recorder alike."""

from runreel.redaction.masks import masks_in
from runreel.redaction.policy import Policy, check_pattern
from runreel.redaction.redactor import Redactor, redactor_for

__all__ = ["Policy", "Redactor", "check_pattern", "masks_in", "redactor_for"]
