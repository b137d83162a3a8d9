"""Times in the spellings that agents use, as epoch milliseconds."""

import re
import time
from datetime import UTC, datetime, timedelta

from runreel.errors import InvalidInput
from runreel.schema.values import Json, as_number, as_text, one_line

DAY_MS = 86_400_000
_EPOCH = datetime(1970, 1, 1, tzinfo=UTC)
# A year short of datetime's last, so that no time zone overflows it.
LATEST_MS = 253_370_764_800_000
# Epoch seconds from 1973 to 5138. Smaller numbers are milliseconds from a clock that starts at zero.
SECONDS = (10**8, 10**11)
_TIME_OF_DAY = re.compile(r"([01]?[0-9]|2[0-3]):([0-5][0-9]):([0-5][0-9](?:\.[0-9]+)?)")
_AGE = re.compile(r"([0-9]{1,6}(?:\.[0-9]+)?) *([a-z]+)")
_UNIT_MS = {"seconds": 1000, "minutes": 60_000, "hours": 3_600_000, "days": DAY_MS, "weeks": 7 * DAY_MS}
_MILLISECOND = timedelta(milliseconds=1)
_ISO_START = re.compile(r"[0-9]{4}-[0-9]{2}-[0-9]{2}T[0-9]{2}")
_YEAR_FIRST = re.compile(r"([0-9]{4})[-/.]([0-9]{1,2})[-/.]([0-9]{1,2})(?:[T ]+([0-9]{1,2})(?=:))?")


def now_ms() -> int:
    return time.time_ns() // 1_000_000


def to_ms(value: Json, field: str = "timestamp") -> int:
    """Read epoch milliseconds, epoch seconds or a year-first date. A date without a zone is UTC."""
    number = as_number(value)
    if number is None:
        ms = _date_to_ms(value) if isinstance(value, str) else None
    else:
        ms = round(number * 1000 if SECONDS[0] <= number < SECONDS[1] else number)
    if ms is None or not 0 <= ms < LATEST_MS:
        shown = one_line(as_text(value), 40)
        raise InvalidInput(f"`{field}` must be epoch milliseconds or an ISO 8601 date from 1970 on, not {shown!r}.")
    return ms


def _date_to_ms(text: str) -> int | None:
    text = text.strip().upper().removesuffix("UTC").rstrip()
    if not _ISO_START.match(text) and (date := _YEAR_FIRST.match(text)):
        year, month, day, hour = date.groups()
        text = f"{year}-{month:0>2}-{day:0>2}{f'T{hour:0>2}' if hour else ''}{text[date.end() :]}"
    try:
        moment = datetime.fromisoformat(text)
    except ValueError:
        return None
    return ((moment if moment.tzinfo else moment.replace(tzinfo=UTC)) - _EPOCH) // _MILLISECOND


def time_ago(age: str) -> int | None:
    """The time that lies an age such as `7d` or `1 week` back; None for anything else."""
    match = _AGE.fullmatch(age.strip().lower())
    unit = match and next((ms for name, ms in _UNIT_MS.items() if name.startswith(match[2])), None)
    return max(now_ms() - int(float(match[1]) * unit), 0) if match and unit else None


def time_of_day_ms(value: Json) -> int | None:
    """Milliseconds since midnight for a bare `HH:MM:SS`; None for anything else."""
    if not (isinstance(value, str) and (match := _TIME_OF_DAY.fullmatch(value.strip()))):
        return None
    return round((int(match[1]) * 3600 + int(match[2]) * 60 + float(match[3])) * 1000)


def on_nearest_day(time_of_day: int, near: int) -> int:
    """Date a bare time so that it lies within twelve hours of `near`, which carries a log over midnight."""
    return time_of_day + max(0, round((near - time_of_day) / DAY_MS)) * DAY_MS


def to_datetime(ms: int) -> datetime:
    return _EPOCH + timedelta(milliseconds=ms)


def to_iso(ms: int) -> str:
    return to_datetime(ms).isoformat(timespec="milliseconds").replace("+00:00", "Z")
