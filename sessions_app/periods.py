"""Days in a time zone, and the stretches of time that links name."""

from contextlib import suppress
from datetime import date, datetime, time, timedelta, tzinfo
from typing import Any, NamedTuple, Self
from zoneinfo import ZoneInfo, ZoneInfoNotFoundError

from django.db.models import Q
from django.utils.translation import gettext
from rest_framework import serializers

from runreel.errors import InvalidInput
from runreel.schema.timestamps import now_ms, to_datetime
from runreel.schema.values import one_line


def zone_named(name: str) -> ZoneInfo:
    try:
        return ZoneInfo(name)
    except (ZoneInfoNotFoundError, ValueError, OSError):
        raise InvalidInput(f"There is no time zone {one_line(name, 60)!r}. Name one such as Asia/Kolkata.") from None


def midnight(day: date, zone: tzinfo) -> datetime:
    """A day's first moment, also where the clocks skip midnight or show it twice."""
    return datetime.combine(day, time(), zone)


def today_in(zone: tzinfo) -> date:
    return to_datetime(now_ms()).astimezone(zone).date()


def epoch_ms(moment: datetime) -> int:
    return round(moment.timestamp() * 1000)


class Period(NamedTuple):
    """It leaves out its end. Its text has the offsets, so that a link opens the same in every zone."""

    start: datetime
    end: datetime

    @classmethod
    def of_days(cls, first: date, last: date, zone: tzinfo) -> Self:
        return cls(midnight(first, zone), midnight(last + timedelta(days=1), zone))

    @classmethod
    def parse(cls, text: str) -> Self:
        with suppress(ValueError):
            # A plus that was typed into an address arrives as a space.
            start, end = (datetime.fromisoformat(part) for part in text.replace(" ", "+").split("/"))
            if start.tzinfo and end.tzinfo and start < end and end.year > 1:
                return cls(start, end)
        raise InvalidInput(gettext("Give a start and a later end, as in 2026-03-01T00:00Z/2026-04-01T00:00Z."))

    def __str__(self) -> str:
        return "/".join(moment.isoformat(timespec="minutes") for moment in self)

    @property
    def label(self) -> str:
        if self.start.time() != time() or self.end.time() != time():
            return f"{self.start:%Y-%m-%d %H:%M} – {self.end:%Y-%m-%d %H:%M}"
        return " – ".join(dict.fromkeys(map(str, (self.start.date(), self.end.date() - timedelta(days=1)))))

    def holds(self, column: str) -> Q:
        """For a column of epoch milliseconds."""
        return Q(**{f"{column}__gte": epoch_ms(self.start), f"{column}__lt": epoch_ms(self.end)})


def last_days(days: int, zone: tzinfo) -> tuple[list[date], Period]:
    """Up to and with today."""
    today = today_in(zone)
    dates = [today - timedelta(days=ago) for ago in reversed(range(days))]
    return dates, Period.of_days(dates[0], today, zone)


class PeriodField(serializers.CharField):
    def to_internal_value(self, data: Any) -> Any:
        try:
            return Period.parse(super().to_internal_value(data))
        except InvalidInput as error:
            raise serializers.ValidationError(str(error)) from None
