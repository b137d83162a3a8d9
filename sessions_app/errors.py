"""Errors as every way in reports them."""

from django.conf import settings

from runreel.errors import LimitExceeded, RunreelError
from runreel.schema.values import Record, clean_text


def too_large(limit_name: str, what: str = "The request body") -> LimitExceeded:
    return LimitExceeded(f"{what} is over the limit of {getattr(settings, limit_name):,} bytes ({limit_name}).")


def describe(error: RunreelError) -> Record:
    return {"code": error.code, "message": clean_text(str(error))}
