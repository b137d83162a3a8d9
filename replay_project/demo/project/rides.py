"""Reads the week's rides and works out how long they took."""

import csv
from pathlib import Path

DAYS = ["Mon", "Tue", "Wed", "Thu", "Fri", "Sat", "Sun"]


def load() -> list[dict[str, str]]:
    with Path("rides.csv").open() as file:
        return list(csv.DictReader(file))


def minute_of_day(clock: str) -> int:
    hours, minutes = clock.split(":")
    return int(hours) * 60 + int(minutes)


def duration(start: str, end: str) -> int:
    """The length of a ride in minutes."""
    return minute_of_day(end) - minute_of_day(start)


def average_duration(rides: list[dict[str, str]]) -> float:
    return sum(duration(ride["start"], ride["end"]) for ride in rides) / len(rides)
