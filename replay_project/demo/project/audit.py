"""Counts the rides whose end time is earlier on the clock than their start time."""

import rides

week = rides.load()
backwards = [ride for ride in week if ride["end"] < ride["start"]]
for day in rides.DAYS:
    count = sum(ride["day"] == day for ride in backwards)
    print(f"{day}  \033[33m{'■' * count}\033[0m {count}")
earliest, latest = min(ride["start"] for ride in backwards), max(ride["end"] for ride in backwards)
print(f"{len(backwards)} of {len(week):,} rides end before they start, all between {earliest} and {latest}.")
