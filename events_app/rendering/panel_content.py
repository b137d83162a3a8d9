"""What a panel's builder draws on: a step's values, cut to what fits, and the steps before it."""

from dataclasses import dataclass

from events_app.rendering import code
from events_app.rendering.moments import Moment
from events_app.rendering.surroundings import Surroundings
from runreel.analysis.edit_places import Excerpt
from runreel.schema.ansi import without_escape_codes
from runreel.schema.statuses import OPEN
from runreel.schema.values import Json, Record, as_text, first_of, unpacked

FIRST_SIGHT_TEXT = 12_000
# Characters, lines and list items: on first sight, and after "Show all".
_FIRST_SIGHT = (FIRST_SIGHT_TEXT, 120, 30)
_GAP = "\n[…]\n"
_WHOLE = (16_000_000, 20_000, 1000)


@dataclass
class Panel:
    around: Surroundings
    moment: Moment
    whole: bool
    # Whether tabs that are not on show are left empty, for the player to fetch when one is chosen.
    is_lazy: bool
    is_cut: bool = False

    def __post_init__(self) -> None:
        self.most_text, self.most_lines, self.most_items = _WHOLE if self.whole else _FIRST_SIGHT
        self.replay = self.around.replay
        self.event, self.call = self.moment.event, self.moment.call

    def cut(self, text: str, most: int = 0) -> str:
        most = max(most, self.most_text)
        self.is_cut |= len(text) > most
        return text if len(text) <= most else f"{text[:most]}…"

    def ends(self, text: str, most: int = 0) -> str:
        """For a failure, whose cause is usually at one end or the other."""
        half, lines = max(most, self.most_text) // 2 - len(_GAP), text.split("\n")
        if not most and len(lines) > self.most_lines:
            kept = self.most_lines // 4
            self.is_cut, text = True, "\n".join(lines[:kept]) + _GAP + "\n".join(lines[-kept:])
        if len(text) > 2 * half:
            self.is_cut, text = True, text[:half] + _GAP + text[-half:]
        return text

    def some(self, items: list[Json]) -> list[Json]:
        self.is_cut |= len(items) > self.most_items
        return items[: self.most_items]

    def data(self, value: Json) -> Record | None:
        """Any value, for the part that shows JSON or raw text."""
        if value in (None, "", {}):
            return None
        value = unpacked(value)
        text = self.cut(without_escape_codes(as_text(value, indent=2)))
        lines = text.split("\n")
        self.is_cut |= len(lines) > self.most_lines
        return {"text": "\n".join(lines[: self.most_lines]), "language": "" if isinstance(value, str) else "json"}

    def listing(self, text: str, path: str, is_patch: bool = False, is_from_top: bool = True) -> code.Listing:
        if is_patch:
            shown = code.patch_listing(self.cut(text), path, self.most_lines)
        else:
            shown = code.listing(self.cut(text), path, self.most_lines, is_from_top)
        self.is_cut |= shown.is_cut
        return shown

    def side(self, excerpts: list[Excerpt], path: str, is_tab: bool) -> code.Listing | None:
        """A file before or after its edits."""
        excerpts = [Excerpt(self.cut(text), first) for text, first in excerpts]
        self.is_cut |= sum(text.removesuffix("\n").count("\n") + 2 for text, _ in excerpts) - 1 > self.most_lines
        return None if is_tab and self.is_lazy else code.excerpts_listing(excerpts, path, self.most_lines)

    def streamed(self) -> str:
        """The end of what the step streamed, once it is over."""
        has_ended = self.moment.status not in OPEN and not self.moment.is_shell
        return self.around.streamed_by(self.moment.place.row) if has_ended else ""

    def arguments(self) -> Record | None:
        """What the call was given, unless that is already on show beside the error."""
        return None if self.call.error else self.data(first_of(self.event, "arguments", "argumentsDetail"))

    def result(self) -> Record | None:
        """What came back, unless it is already on show as the error."""
        return None if self.call.error else self.data(self.call.output or first_of(self.event, "result", "detail"))
