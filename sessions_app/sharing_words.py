"""A change of sharing, in the reader's language. It is stored, and given by the API, as fixed English phrases."""

import re

from django.utils.translation import gettext
from django.utils.translation import gettext_lazy as _

from runreel.schema.hide_flags import HideFlag

_PHRASES = {
    "private": _("made private"),
    "shared": _("shared by link"),
    "public": _("made public"),
    "revoked": _("revoked"),
    "ended": _("ended"),
    "key rotated": _("given a new key"),
    "label changed": _("label changed"),
    "hidden strings changed": _("hidden strings changed"),
    "include comments on": _("shows comments"),
    "include comments off": _("hides comments"),
    "expires at off": _("never expires"),
    "first step off": _("from the first step"),
    "last step off": _("to the last step"),
    "now a clip": _("now a clip"),
}
# By how they begin. The rest is a value.
_OPENINGS = {
    "expires at ": _("expires at %s"),
    "first step ": _("from step %s"),
    "last step ": _("to step %s"),
    "now a clip of ": _("now a clip of %s"),
    "hides ": _("hides %s"),
    "shows ": _("shows %s"),
}
_NOUNS = {flag.value: flag.noun for flag in HideFlag}
_UNLABELLED = {"Main link": _("Main link"), "Clip": _("Clip"), "Link": _("Link")}
_AUTHORS = {"project settings": _("Project settings"), "merge": _("Merging of sessions")}


def change_in_words(change: str) -> str:
    return ", ".join(map(_phrase_in_words, change.split(", ")))


def _phrase_in_words(phrase: str) -> str:
    if phrase in _PHRASES:
        return str(_PHRASES[phrase])
    for opening, words in _OPENINGS.items():
        if phrase.startswith(opening):
            value = phrase.removeprefix(opening)
            return words % (gettext(_NOUNS[value]) if value in _NOUNS else value)
    return phrase


def description_in_words(description: str) -> str:
    """A link's name and its change. The name can be a label, with any text in it."""
    name, _colon, change = description.rpartition(": ")
    link, was_merged, session = name.partition(" of the merged session ")
    link = str(_UNLABELLED.get(link, link))
    if was_merged:
        link = gettext("%(link)s of the merged session %(session)s") % {"link": link, "session": session}
    return f"{link}: {change_in_words(change)}"


def author_in_words(author: str) -> str:
    if found := re.fullmatch(r"(?P<user>\S+) \(key “(?P<key>.*)”\)", author):
        return gettext("%(user)s (key “%(key)s”)") % found.groupdict()
    return str(_AUTHORS.get(author, author))
