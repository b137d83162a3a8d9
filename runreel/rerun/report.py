"""What a rerun found, and what it saved."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field

from runreel.rerun.calls import RecordedCall
from runreel.rerun.differences import Difference
from runreel.runs.spending import Spending
from runreel.schema.figures import format_count, format_dollars
from runreel.schema.values import one_line

_MOST_FINDINGS = 5
_MOST_DIFFERENCES = 4


@dataclass
class Report:
    # Each is a sentence, with the differences that bear it out.
    findings: list[tuple[str, list[Difference]]] = field(default_factory=list)
    reused: list[RecordedCall] = field(default_factory=list)
    live_calls: int = 0
    _seen: set[tuple[str, str]] = field(default_factory=set)

    def note(self, sentence: str, differences: Iterable[Difference] = ()) -> None:
        if not any(sentence == earlier for earlier, _ in self.findings):
            self.findings.append((sentence, list(differences)))

    def note_differences(self, call: RecordedCall, differences: list[Difference]) -> None:
        """Every later call repeats them, so each is told only at the first."""
        if new := [each for each in differences if each[1:] not in self._seen]:
            self._seen.update(each[1:] for each in new)
            self.note(f"{str(call).capitalize()} differs from the recording.", new)

    def describe(self, unused: list[RecordedCall]) -> str:
        """ "" if the rerun went as the recording did."""
        return "\n".join(self._lines(unused))

    def _lines(self, unused: list[RecordedCall]) -> Iterator[str]:
        for sentence, differences in self.findings[:_MOST_FINDINGS]:
            yield sentence
            for difference in differences[:_MOST_DIFFERENCES]:
                yield from (f"  {line}" for line in difference.lines())
            if rest := differences[_MOST_DIFFERENCES:]:
                yield f"  and in {one_line(', '.join(each.subject for each in rest), 200)}"
        if len(self.findings) > _MOST_FINDINGS:
            yield f"Later calls that differ too: {len(self.findings) - _MOST_FINDINGS}."
        if unused:
            first = min(unused, key=lambda call: call.seq)
            count = "1 recorded call was" if len(unused) == 1 else f"{len(unused)} recorded calls were"
            yield f"{count} never made (unused){':' if len(unused) == 1 else ', from'} {first}."
            if newest := one_line(first.asked.entries[-1].text if first.asked.entries else "", 150):
                yield f"  Its request ended with: {newest}"

    def savings(self) -> str:
        saved = Spending.of(call.figures for call in self.reused if call.figures)
        text = f"Reused {_calls(len(self.reused))}"
        if saved.sent or saved.received:
            cost = "cost unknown" if saved.dollars is None else format_dollars(saved.dollars, saved.is_partial)
            text += f", which saved {format_count(saved.sent)} tokens in, {format_count(saved.received)} out ({cost})"
        elif self.reused:
            text += "; the recording does not say how many tokens that saved"
        return f"{text}. {_calls(self.live_calls).capitalize()} went to the provider."


def _calls(count: int) -> str:
    return f"{count or 'no'} model call{'s' * (count != 1)}"
