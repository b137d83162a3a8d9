"""What a share link can hide. The API, the forms and the admin are all made from this table."""

from enum import StrEnum
from typing import Self

from runreel.schema.labels import gettext_noop as _


class HideFlag(StrEnum):
    """A row is the flag's stored name, its noun in a sentence, and its label in a form."""

    noun: str
    label: str

    def __new__(cls, name: str, noun: str, label: str) -> Self:
        flag = str.__new__(cls, name)
        flag._value_, flag.noun, flag.label = name, noun, label
        return flag

    @property
    def setting(self) -> str:
        """Its name in the API, such as `hideTerminal`."""
        return f"hide{self.value.title().replace('_', '')}"

    SECRETS = "secrets", _("secrets"), _("Secrets and personal details")
    TERMINAL = "terminal", _("terminal"), _("Terminal commands and output")
    FILES = "files", _("files"), _("File contents, diffs and attachments")
    THINKING = "thinking", _("thinking"), _("The agent's thinking")
    IMAGES = "images", _("images"), _("Images and screenshots")


HiddenBy = frozenset[HideFlag]


def any_of(*flags: HideFlag) -> HiddenBy:
    return frozenset(flags)


NO_FLAG = any_of()
# For what could hold anything. Secrets are masked within an event, so that flag hides no event whole.
EVERY_FLAG = frozenset(HideFlag) - {HideFlag.SECRETS}
