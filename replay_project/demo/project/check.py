"""The tests, and a runner for them."""

import rides

GREEN, RED, DIM, PLAIN = "\033[32m", "\033[31m", "\033[2m", "\033[0m"


def test_clock_times_are_read() -> None:
    assert rides.minute_of_day("08:30") == 510


def test_a_morning_ride() -> None:
    assert rides.duration("08:30", "08:47") == 17


def test_a_ride_across_the_hour() -> None:
    assert rides.duration("17:55", "18:20") == 25


def test_every_day_has_rides() -> None:
    assert {ride["day"] for ride in rides.load()} == set(rides.DAYS)


def test_every_ride_takes_some_time() -> None:
    for ride in rides.load():
        minutes = rides.duration(ride["start"], ride["end"])
        assert minutes > 0, f"the ride from {ride['start']} to {ride['end']} took {minutes} minutes"


def main() -> int:
    tests = {name: test for name, test in globals().items() if name.startswith("test_")}
    failures = 0
    for name, test in tests.items():
        try:
            test()
            print(f"{GREEN}PASS{PLAIN}  {name}")
        except AssertionError as error:
            failures += 1
            print(f"{RED}FAIL  {name}{PLAIN}\n      {DIM}{error}{PLAIN}")
    failed = f"{RED}{failures} failed{PLAIN}, " if failures else ""
    print(f"\n{failed}{GREEN}{len(tests) - failures} passed{PLAIN}")
    return 1 if failures else 0


if __name__ == "__main__":
    raise SystemExit(main())
