"""Inspect AI's logs, as JSON or as `.eval` zips. Each sample is a session."""

from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path
from typing import IO

from runreel.errors import InvalidInput
from runreel.formats.packing import Packing
from runreel.formats.traces.inspect_samples import Sample
from runreel.formats.traces.span_reader import Score, SpanReader
from runreel.formats.transcript import run_id
from runreel.formats.zipped import Archive
from runreel.otlp.spans import Span
from runreel.schema.values import Json, Record, as_dict, as_list, as_text, first_of, parse

# The second is all that a run has until it ends.
_HEADERS = ("header.json", "_journal/start.json")


class EvalZip(Packing):
    """Gives a log of one sample for each, so that they need not be in memory together."""

    endings = (".eval",)

    @staticmethod
    def holds(stream: IO[bytes]) -> bool:
        with suppress(InvalidInput):
            return stream.read(2) == b"PK" and not set(_HEADERS).isdisjoint(Archive(stream).names)
        return False

    @staticmethod
    def records(stream: IO[bytes], path: Path | None) -> Iterator[Json]:
        archive = Archive(stream)
        header = as_dict(parse(archive.member(next(name for name in _HEADERS if name in archive.names))))
        samples = [name for name in dict.fromkeys(archive.names) if name.startswith("samples/") and name[-1] != "/"]
        if not samples:
            yield header
        for name in samples:
            yield header | {"samples": [parse(archive.member(name))]}


class InspectReader(SpanReader):
    name = "Inspect AI"

    @classmethod
    def recognises(cls, sample: list[Json]) -> bool:
        return any("plan" in log and "task" in as_dict(log.get("eval")) for log in map(as_dict, sample))

    def spans_of(self, record: Json) -> Iterator[Span | InvalidInput]:
        run = as_dict(as_dict(record).get("eval"))
        if not (samples := as_list(as_dict(record).get("samples"))):
            self.left_out["log with no samples"] += 1
        for fields in map(as_dict, samples):
            label = f"{as_text(run.get('task'))}-{as_text(fields.get('id'))}"
            name = run_id(label, first_of(run, "eval_id", "task_id", "created"), fields.get("epoch"))
            self.about[name] = {name: run.get(name) for name in ("task", "model")} | {
                "version": as_dict(run.get("packages")).get("inspect_ai"),
                "sample": fields.get("id"),
                "epoch": fields.get("epoch"),
            }
            sample = Sample(name, fields, run)
            yield from sample.spans()
            self.scores[name] = [
                score
                for scorer, given in as_dict(sample.resolved(fields.get("scores"))).items()
                for score in _scores_in(scorer, as_dict(given))
            ]
            self.passed_over.update(sample.passed_over)
            self.start_session(name)
            for kind in sample.unknown_events:
                self._note_unknown(kind)


def _scores_in(scorer: str, given: Record) -> list[Score]:
    """A scorer may give several values, by name or as a list."""
    value, comment = given.get("value"), given.get("explanation")
    if not (value and isinstance(value, dict | list)):
        return [Score(scorer, value, comment)]
    parts = value.items() if isinstance(value, dict) else enumerate(value, 1)
    return [Score(f"{scorer}.{name}", part, comment) for name, part in parts]
