"""Writes the weekly report's figures to report.json."""

import json
from collections import Counter
from pathlib import Path

import rides

BAR_WIDTH = 28

week = rides.load()
by_hour, by_station = [0] * 24, Counter[str]()
for done, ride in enumerate(week, 1):
    by_hour[rides.minute_of_day(ride["start"]) // 60] += 1
    by_station[ride["station"]] += 1
    if done % 100 == 0 or done == len(week):
        filled = BAR_WIDTH * done // len(week)
        bar = f"\033[36m{'━' * filled}\033[90m{'━' * (BAR_WIDTH - filled)}\033[0m"
        print(f"\rReading rides {bar} {done / len(week):4.0%}  {done:,}/{len(week):,}", end="", flush=True)

report = {
    "rides": len(week),
    "average": rides.average_duration(week),
    "past_midnight": sum(ride["end"] < ride["start"] for ride in week),
    "by_day": {day: rides.average_duration([ride for ride in week if ride["day"] == day]) for day in rides.DAYS},
    "by_hour": by_hour,
    "by_station": dict(by_station.most_common()),
}
Path("report.json").write_text(json.dumps(report))
print(f"\n\033[32mWrote\033[0m report.json: the average ride took \033[1m{report['average']:.1f} minutes\033[0m")
