"""Which fields are for passwords, and so what of an action's text may be kept."""

import re

from runreel.recording.browser.actions import Action, Kind
from runreel.recording.browser.looking import Sight
from runreel.recording.passwords import MAYBE_PASSWORD, PASSWORD, Passwords
from runreel.redaction.typed import is_password_field

_LEAVES_FIELD = re.compile(r"[\t\r\n]")


class PasswordFields:
    def __init__(self, passwords: Passwords) -> None:
        self._passwords = passwords
        # What each last held, by its key. A field stays one when "Show password" changes its type.
        self._held: dict[str, str] = {}
        self._given_whole: set[str] = set()

    def learn(self, sight: Sight) -> None:
        """Also finds a password that a script or the browser filled in."""
        for field in sight.fields:
            key, value = field["key"], field["value"]
            if field["isMasked"] or key in self._held:
                before, self._held[key] = self._held.get(key, ""), value
                is_growing = value.startswith(before) and before not in self._given_whole
                self._passwords.add(value, in_place_of=before if is_growing else "")

    def shown_text(self, action: Action, sight: Sight) -> str:
        """The action's text, or a mask if it goes to a password field or there is no telling where it goes."""
        target, text = sight.target, action.text
        if not text:
            return ""
        if self._is_for_password(action, sight):
            if target.get("key"):
                self._held.setdefault(target["key"], "")
            self._remember(action)
            return PASSWORD
        if not target or (target["isOpaque"] and not target["takesText"]):
            return MAYBE_PASSWORD
        # Keys go wherever the focus is, and some of them move it.
        may_stray = not target["takesText"] or (action.kind is Kind.KEYS and _LEAVES_FIELD.search(text.rstrip()))
        return MAYBE_PASSWORD if may_stray and any(field["key"] in self._held for field in sight.fields) else text

    def settle(self, action: Action, after: Sight) -> bool:
        """For text that went to no known field: whether it is in a plain one. If not, it counts as a password."""
        text = action.text.strip()
        plain = (field["value"] for field in after.fields if field["key"] not in self._held)
        if not action.key and not self._is_for_password(action, after) and any(text in value for value in plain):
            return True
        self._remember(action)
        return False

    def _remember(self, action: Action) -> None:
        for part in () if action.key else _LEAVES_FIELD.split(action.text):
            self._passwords.add(part)
            self._given_whole.add(part)

    def _is_for_password(self, action: Action, sight: Sight) -> bool:
        if not (target := sight.target):
            return is_password_field(action.selector.encode(errors="replace"))
        names = (target["name"], *target["hints"]) if target["key"] else ()
        return target["key"] in self._held or any(is_password_field(name.encode(errors="replace")) for name in names)
