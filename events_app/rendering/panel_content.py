"""What a panel's builder draws on: a step's values, cut to what fits, and the steps before it."""

from dataclasses import dataclass

from events_app.rendering import code
from events_app.rendering.moments import Moment
from events_app.rendering.surroundings import Surroundings
from runreel.schema.ansi import without_escape_codes
from runreel.schema.values import Json, Record, as_text, first_of, unpacked

FIRST_SIGHT_TEXT = 12_000
# Characters, lines and list items: on first sight, and after "Show all".
_FIRST_SIGHT = (FIRST_SIGHT_TEXT, 120, 30)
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
        return text[:most]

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

    def listing(self, text: str, path: str, is_patch: bool = False) -> code.Listing:
        shown = (code.patch_listing if is_patch else code.listing)(self.cut(text), path, self.most_lines)
        self.is_cut |= shown.is_cut
        return shown

    def tab(self, text: str, path: str) -> code.Listing | None:
        if not self.is_lazy:
            return self.listing(text, path)
        self.is_cut |= len(text) > self.most_text or text.removesuffix("\n").count("\n") >= self.most_lines
        return None

    def arguments(self) -> Record | None:
        """What the call was given, unless that is already on show beside the error."""
        return None if self.call.error else self.data(first_of(self.event, "arguments", "argumentsDetail"))

    def result(self) -> Record | None:
        """What came back, unless it is already on show as the error."""
        return None if self.call.error else self.data(self.call.output or first_of(self.event, "result", "detail"))
