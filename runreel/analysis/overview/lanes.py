"""A run's calls and subagents on one axis, from 0 to `WIDTH`, on which long pauses are shortened."""

from bisect import bisect_right
from collections.abc import Iterable, Iterator
from operator import attrgetter

from runreel.analysis.overview.run import Run
from runreel.analysis.overview.timing import MODEL, PERSON, TOOLS, Span, Timing
from runreel.schema.values import Record

WIDTH = 1000
_MOST_TRACKS = 4
_MOST_SUBAGENT_TRACKS = 12
_MOST_BARS = 150
_TICKS = 4
# No pause takes more of the axis than this share of the time at work, nor all of them more than the whole of it.
_LONGEST_PAUSE = 0.04
_START = attrgetter("start")


class _Axis:
    def __init__(self, run: Run, timing: Timing) -> None:
        edges = [run.start, *(time for interval in timing.work for time in interval), run.end]
        pauses = sorted(zip(edges[::2], edges[1::2], strict=True), key=lambda pause: pause[0] - pause[1])
        worked = timing.worked_by(run.end) or run.end - run.start
        long = [(start, end) for start, end in pauses if end - start > max(worked * _LONGEST_PAUSE * 2, 10_000)]
        kept = worked * min(_LONGEST_PAUSE, 0.5 / max(1, len(long)))
        self.shortened = sorted(long)
        self._times: list[float] = [run.start]
        self._places = [0.0]
        for start, end in self.shortened:
            self._places += [at := self._places[-1] + start - self._times[-1], at + kept]
            self._times += [start, end]
        self._places.append(self._places[-1] + run.end - self._times[-1])
        self._times.append(run.end)
        self._places = [place * WIDTH / (self._places[-1] or 1) for place in self._places]

    def place(self, time: float) -> float:
        return _between(time, self._times, self._places)

    def elapsed(self, place: float) -> int:
        return round(_between(place, self._places, self._times) - self._times[0])


def _between(value: float, given: list[float], wanted: list[float]) -> float:
    at = bisect_right(given, value)
    if at == 0 or at == len(given):
        return wanted[-bool(at)]
    return wanted[at - 1] + (wanted[at] - wanted[at - 1]) * (value - given[at - 1]) / (given[at] - given[at - 1])


def lane_chart(run: Run, timing: Timing) -> Record:
    axis = _Axis(run, timing)
    main = sorted(timing.spans[run.main_lane], key=_START)
    lanes = [
        (use, _packed(([span] for span in main if span.use == use), 1 if use == PERSON else _MOST_TRACKS))
        for use in (MODEL, TOOLS, PERSON)
    ]
    whole = sorted(sorted(timing.spans[lane]) for lane in run.subagents if timing.spans[lane])
    lanes.append(("subagents", _packed(whole, _MOST_SUBAGENT_TRACKS, are_apart=len(whole) <= _MOST_SUBAGENT_TRACKS)))
    return {
        "lanes": [
            {"name": name, "tracks": [list(_bars(track, axis)) for track in tracks]} for name, tracks in lanes if tracks
        ],
        "shortened": [_extent(axis, *pause) | {"ms": pause[1] - pause[0]} for pause in axis.shortened],
        "ticksMs": [axis.elapsed(WIDTH * tick / _TICKS) for tick in range(_TICKS + 1)],
    }


def _packed(groups: Iterable[list[Span]], most: int, are_apart: bool = False) -> list[list[Span]]:
    """Each group on the first track that is free by then. The last track takes what is left over."""
    tracks: list[list[Span]] = []
    ends: list[int] = []
    for group in groups:
        number = 0
        while number < len(ends) and number < most - 1 and (are_apart or ends[number] > group[0].start):
            number += 1
        if number == len(tracks):
            tracks.append([])
            ends.append(0)
        tracks[number] += group
        ends[number] = max(ends[number], group[-1].end)
    return tracks


def _bars(track: list[Span], axis: _Axis) -> Iterator[Record]:
    """On a crowded track, short spans that begin close together are one bar."""
    if len(track) <= _MOST_BARS:
        yield from (_bar([span], axis) for span in track)
        return
    track = sorted(track, key=_START)
    first, origin = 0, track[0].start - axis.elapsed(axis.place(track[0].start))
    while first < len(track):
        until = origin + axis.elapsed(axis.place(track[first].start) + WIDTH / _MOST_BARS)
        end = max(first + 1, bisect_right(track, until, first, key=_START))
        yield _bar(track[first:end], axis)
        first = end


def _bar(spans: list[Span], axis: _Axis) -> Record:
    """It stands for the longest of them, and is as wide as they are together."""
    longest = max(spans, key=lambda span: span.end - span.start)
    ms, start = sum(span.end - span.start for span in spans), spans[0].start
    return _extent(axis, start, min(start + ms, max(span.end for span in spans))) | {
        "use": longest.use,
        "seq": longest.seq,
        "name": longest.name,
        "ms": ms,
        "count": len(spans),
        "failed": longest.has_failed,
    }


def _extent(axis: _Axis, start: int, end: int) -> Record:
    left = axis.place(start)
    return {"x": round(left, 1), "width": round(axis.place(end) - left, 1)}
