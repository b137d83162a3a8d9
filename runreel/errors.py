"""Errors whose message is written for the person who sent the input."""


class RunreelError(Exception):
    code = "error"


class InvalidInput(RunreelError, ValueError):
    code = "invalid"


class LimitExceeded(InvalidInput):
    code = "too_large"


class NotAllowed(RunreelError):
    code = "forbidden"


class Conflict(RunreelError):
    code = "conflict"


class Unavailable(RunreelError):
    """A passing fault: the same request can be sent again."""

    code = "unavailable"
    retry_after: float = 0
