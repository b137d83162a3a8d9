"""The methods of Playwright's that are actions, and what a call of one asks for."""

import re
from dataclasses import dataclass
from enum import Enum, auto
from pathlib import Path
from typing import Any

from runreel.schema.values import Record, first_of, present


class Kind(Enum):
    NAVIGATION = auto()
    # Marked on a screenshot of the page as it was before, since afterwards its target may be gone.
    POINTING = auto()
    # Enters a text at once.
    TEXT = auto()
    # Sends keys one by one.
    KEYS = auto()
    CHANGE = auto()
    # Too frequent for a screenshot each.
    MOVE = auto()


_NAMES = {
    Kind.NAVIGATION: "goto go_back go_forward reload set_content",
    Kind.POINTING: "click dblclick tap hover check uncheck set_checked drag_to drag_and_drop dispatch_event",
    Kind.TEXT: "fill insert_text",
    Kind.KEYS: "type press_sequentially press",
    Kind.CHANGE: "clear focus select_option select_text set_input_files set_files scroll_into_view_if_needed wheel",
}
_KINDS = {name: kind for kind, names in _NAMES.items() for name in names.split()}
# By the name of the class. It need not have them all.
METHODS = {
    **dict.fromkeys(("Page", "Frame", "Locator", "ElementHandle", "FileChooser", "Touchscreen"), _KINDS),
    "Keyboard": _KINDS | {"down": Kind.KEYS, "up": Kind.KEYS},
    "Mouse": _KINDS | {"down": Kind.POINTING, "up": Kind.POINTING, "move": Kind.MOVE},
}
_WORDS = {
    "goto": "go to",
    "dblclick": "double-click",
    "drag_to": "drag",
    "drag_and_drop": "drag",
    "insert_text": "type",
    "press_sequentially": "type",
    "select_option": "select",
    "set_input_files": "upload",
    "set_files": "upload",
    "scroll_into_view_if_needed": "scroll to",
    "wheel": "scroll",
}
_OPTIONS = ("button", "click_count", "modifiers", "delta_x", "delta_y", "x", "y", "type")
# Keys that put no character in a field, and shortcuts.
_CONTROL_KEY = re.compile(
    r"(?:\w+\+)*(?:Enter|NumpadEnter|Tab|Escape|Backspace|Delete|Insert|Home|End|Page(?:Up|Down)|Arrow\w+|F\d+"
    r"|(?:Shift|Control|ControlOrMeta|Alt|Meta)(?:Left|Right)?)|(?:Control|Meta|ControlOrMeta)\+\w+|[\n\r\t]"
)
_NAMED_SELECTOR = re.compile(
    r'(?:role=(?P<role>\w+)\[name=|\w+=\[(?P<attribute>[\w-]+)=|(?P<engine>text|label)=)(?P<name>".*")[is]?\]?'
)
# An agent that gives less time than this counts on a quick failure.
_PATIENT_MS = 5000


@dataclass
class Action:
    # The Playwright object whose method was called.
    subject: Any
    class_name: str
    method: str
    # The call's arguments, by name.
    given: Record

    @property
    def kind(self) -> Kind:
        return METHODS[self.class_name][self.method]

    @property
    def words(self) -> str:
        if self.method == "set_checked":
            return "check" if self.given.get("checked") else "uncheck"
        if self.method in ("down", "up", "move"):
            return f"{'key' if self.class_name == 'Keyboard' else 'mouse'} {self.method}"
        return _WORDS.get(self.method, self.method.replace("_", " "))

    @property
    def selector(self) -> str:
        if self.class_name == "Locator":
            return _selector_of(self.subject)
        return str(first_of(self.given, "selector", "source") or "")

    @property
    def destination(self) -> str:
        """Where a drag ends."""
        target = self.given.get("target") or ""
        return target if isinstance(target, str) else _selector_of(target)

    @property
    def key(self) -> str:
        return str(self.given.get("key") or "")

    @property
    def text(self) -> str:
        """What it puts in a field, or the key that does so."""
        if self.kind not in (Kind.TEXT, Kind.KEYS) or _CONTROL_KEY.fullmatch(self.key):
            return ""
        return self.key or str(self.given.get("text", self.given.get("value")) or "")

    @property
    def is_seen_before(self) -> bool:
        """These set things off, and an agent that then waits for an event must not be kept from it."""
        return self.kind is Kind.POINTING or (self.kind is Kind.KEYS and bool(self.key) and not self.text)

    @property
    def is_patient(self) -> bool:
        timeout = self.given.get("timeout")
        return not timeout or (isinstance(timeout, int | float) and timeout >= _PATIENT_MS)

    def arguments(self) -> Record:
        """All that is worth keeping, but the target and the typed text."""
        kept = present(**{name: self.given.get(name) for name in _OPTIONS})
        if self.method == "select_option":
            chosen = (self.given.get(name) for name in ("label", "value", "index"))
            kept["value"] = next((each for each in chosen if each is not None), None)
        if (files := self.given.get("files")) is not None:
            kept["files"] = [_name_of(file) for file in (files if isinstance(files, list | tuple) else [files])]
        return present(to=in_words(self.destination) or None, selector=self.selector or None, **kept)


def _name_of(file: Any) -> str:
    return str(file.get("name")) if isinstance(file, dict) else Path(file).name


def _selector_of(locator: object) -> str:
    found = re.search(r" selector=(['\"])(.*)\1>\Z", repr(locator), re.DOTALL)
    return re.sub(r"\\([\\'])", r"\1", found[2]).replace("internal:", "") if found else ""


def in_words(selector: str) -> str:
    """What a selector asks for, such as `button "Pay"`, or else the selector."""
    last = next((part for part in reversed(selector.split(" >> ")) if not part.startswith("nth=")), selector)
    found = _NAMED_SELECTOR.fullmatch(last)
    return f"{found['role'] or found['attribute'] or found['engine']} {found['name']}" if found else selector
