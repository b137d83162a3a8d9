"""A made-up week of bike rides, the same on every run."""

import random

_RIDES_BY_DAY = {"Mon": 310, "Tue": 335, "Wed": 342, "Thu": 328, "Fri": 410, "Sat": 445, "Sun": 290}
_STATIONS = {"Ferry Terminal": 9, "Old Market": 7, "University": 6, "Lighthouse Park": 4, "North Pier": 3}
# For each hour from 05:00 on.
_DEMAND = [1, 4, 10, 15, 9, 6, 7, 9, 8, 7, 8, 12, 17, 13, 9, 6, 5, 7, 8]
_FIRST_HOUR = 5
_OPEN_LATE = ("Fri", "Sat")


def rides_csv() -> str:
    dice = random.Random(7)
    rows = ["day,start,end,station"]
    for day, count in _RIDES_BY_DAY.items():
        demand = _DEMAND if day in _OPEN_LATE else _DEMAND[:-2]
        usual_minutes = {"Fri": 17, "Sat": 24, "Sun": 21}.get(day, 13)
        hours = dice.choices(range(_FIRST_HOUR, _FIRST_HOUR + len(demand)), demand, k=count)
        for start in sorted(hour * 60 + dice.randrange(60) for hour in hours):
            end = start + min(3 + round(dice.gammavariate(4, (usual_minutes - 3) / 4)), 90)
            station = dice.choices(list(_STATIONS), list(_STATIONS.values()))[0]
            rows.append(f"{day},{_clock(start)},{_clock(end)},{station}")
    return "\n".join(rows) + "\n"


def settings_file() -> str:
    """The key opens nothing. It is made here so that no secret scanner finds one in the source."""
    key = "sk-" + random.Random(7).randbytes(20).hex()
    return f"REPORT_TITLE=Harbour Bikes\nREPORT_CHARTS=by_hour,by_station,by_weather\nMAPS_API_KEY={key}\n"


def _clock(minute: int) -> str:
    return f"{minute // 60 % 24:02}:{minute % 60:02}"
