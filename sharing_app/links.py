"""Every change to a session's sharing, from the API, the dialog or the admin."""

from collections.abc import Iterator
from contextlib import contextmanager
from copy import copy
from datetime import UTC, datetime
from typing import Any

from django.utils import translation
from django.utils.crypto import get_random_string

from events_app.live import changes
from runreel.errors import Conflict, NotAllowed
from runreel.redaction import redactor_for
from runreel.schema.values import Record
from sessions_app import audit
from sessions_app.access import Caller, require_sharer
from sessions_app.audit_words import Action, Source
from sessions_app.models import Project, Session
from sessions_app.writing import lock, write_transaction
from sharing_app import clips, gallery
from sharing_app.access import extra_link, live_links, main_link
from sharing_app.models import GalleryEntry, Mode, ShareLink, SharingChange

# Lets redaction recognise a link's key, in our logs and in recorded text.
KEY_MARK = "rrs_"
MOST_LINKS = 100


def _new_key() -> str:
    return KEY_MARK + get_random_string(32)


@contextmanager
def _changing(session: Session, caller: Caller | None) -> Iterator[Session]:
    with write_transaction():
        locked = lock(session)
        if caller:
            require_sharer(caller, session.project_id)
        yield locked
        gallery.relist(session)
        # Open sockets check their access when woken.
        changes.announce(session.pk)


def audit_change(session: Session, link: ShareLink, by: audit.Actor, change: str) -> None:
    """The link goes by its number, since its label is text that a scrub may have to reach."""
    name = "main" if link.is_main else link.pk
    audit.record(Action.SHARING_CHANGED, by, session.project, session=session, link=name, change=change)


def logged_name(link: ShareLink) -> str:
    """Not in the language of whoever acts. `sharing_words` puts it, and each change, into the reader's."""
    with translation.override(None):
        return str(link)


def _log(session: Session, link: ShareLink, caller: Caller | None, change: str) -> None:
    audit_change(session, link, caller or Source.PROJECT_SETTINGS, change)
    author = "project settings" if caller is None else caller.user.get_username()
    if caller and caller.key:
        author += f" (key “{caller.key.name}”)"
    user = caller.user if caller else None
    SharingChange.objects.create(
        session=session, user=user, author=author, description=f"{logged_name(link)}: {change}"
    )


def _require_sharing(session: Session) -> None:
    if not Project.objects.filter(pk=session.project_id, allow_sharing=True).exists():
        raise NotAllowed("This session's project does not allow sharing.")


def set_sharing(session: Session, caller: Caller | None, fields: Record) -> ShareLink:
    """Change the main link. `fields` are `ShareLink`'s; an omitted one, or an omitted flag, keeps its value."""
    with _changing(session, caller) as session:
        link = main_link(session)
        mode = fields.get("mode", link.mode)
        if mode != Mode.PRIVATE:
            _require_sharing(session)
        if mode == Mode.PUBLIC and live_links().filter(session=session, is_main=False).exists():
            raise Conflict("A public session cannot also have narrower links. Revoke its other links first.")
        if mode != link.mode or (fields.get("mode") == Mode.SHARED and not link.key):
            # An expiry that has passed goes with the link that it ended. Changing that link's mode does not revive it.
            if link.has_expired and (mode == Mode.PRIVATE or not link.path):
                fields = {"expires_at": None} | fields
            link.key = _new_key() if mode == Mode.SHARED else ""
            if mode == link.mode:
                # It was off beside other links. No field changes, yet the whole session opens.
                _log(session, link, caller, "shared")
        if mode != Mode.SHARED:
            for other in session.links.filter(is_main=False):
                _log(session, other, caller, "revoked")
                other.delete()
        _apply(link, caller, fields)
    return link


def close_main_link(session: Session, caller: Caller) -> None:
    """End the main link, and leave the session's other links as they are."""
    with _changing(session, caller) as session:
        link = main_link(session)
        if link.mode != Mode.SHARED or not session.links.filter(is_main=False).exists():
            set_sharing(session, caller, {"mode": Mode.PRIVATE})
        elif link.key:
            link.key, link.expires_at = "", None if link.has_expired else link.expires_at
            link.save()
            _log(session, link, caller, "revoked")


def add_link(session: Session, caller: Caller, fields: Record) -> ShareLink:
    """A further link, which starts from the main link's flags.

    A private session becomes shared, but its main link gets no key: sharing a clip must not open the whole session.
    """
    with _changing(session, caller) as session:
        _require_sharing(session)
        main = main_link(session)
        if main.mode == Mode.PUBLIC:
            raise Conflict("A public session cannot also have a narrower link: removing the key would show the rest.")
        if session.links.count() > MOST_LINKS:
            raise Conflict(f"A session may have {MOST_LINKS} further links at most.")
        if main.mode == Mode.PRIVATE:
            main.mode = Mode.SHARED
            main.save()
        link = ShareLink(
            session=session, key=_new_key(), hide_flags=main.hide_flags, hidden_strings=main.hidden_strings
        )
        _apply(link, caller, {**fields, "mode": Mode.SHARED})
    return link


def change_link(session: Session, number: int, caller: Caller, fields: Record) -> ShareLink:
    with _changing(session, caller) as session:
        link = extra_link(session, number)
        _apply(link, caller, fields)
    return link


def rotate(session: Session, number: int | None, caller: Caller) -> ShareLink:
    """Give a link a new key. With no number, the main link."""
    with _changing(session, caller) as session:
        link = main_link(session) if number is None else extra_link(session, number)
        if link.mode != Mode.SHARED:
            raise Conflict("Only a shared link has a key to rotate.")
        # A main link that is off stays off: a key would open the whole session.
        if link.key:
            link.key = _new_key()
            link.save()
            _log(session, link, caller, "key rotated")
    return link


def revoke(session: Session, number: int, caller: Caller) -> None:
    """Revoking the main link makes the session private, which ends its other links too."""
    with _changing(session, caller) as session:
        link = extra_link(session, number)
        if link.is_main:
            set_sharing(session, caller, {"mode": Mode.PRIVATE})
        else:
            _log(session, link, caller, "revoked")
            link.delete()
            if not session.links.exclude(key="").exists():
                session.links.filter(mode=Mode.SHARED).update(mode=Mode.PRIVATE)


def as_if_changed(link: ShareLink, fields: Record) -> ShareLink:
    """A copy with these fields set, which is not saved."""
    changed = copy(link)
    _set_fields(changed, fields)
    return changed


def _set_fields(link: ShareLink, fields: Record) -> list[str]:
    """Returns what changed, in words. A clip is cut again only if its steps did."""
    flags = {flag: is_set for flag, is_set in fields.get("flags", {}).items() if link.flags[flag] != is_set}
    link.hide_flags = [flag.value for flag, is_set in link.flags.items() if flags.get(flag, is_set)]
    changed = {name: value for name, value in fields.items() if name != "flags" and getattr(link, name) != value}
    for name, value in changed.items():
        setattr(link, name, value)
    if changed.keys() & {"first_step", "last_step"}:
        clips.cut(link)
    described = [_describe(*change) for change in changed.items()]
    return described + [f"{'hides' if is_set else 'shows'} {flag}" for flag, is_set in flags.items()]


def _apply(link: ShareLink, caller: Caller | None, fields: Record) -> None:
    had_expired = link.has_expired
    if "label" in fields:
        fields = fields | {"label": redactor_for(link.session.project.redaction_policy).text(fields["label"])[:100]}
    described = _set_fields(link, fields)
    if had_expired and not link.has_expired and link.key:
        # Whoever held the expired link must not get it back.
        link.key = _new_key()
    link.save()
    if described:
        _log(link.session, link, caller, ", ".join(described))


def _describe(name: str, value: Any) -> str:
    if name == "mode":
        return str(value)
    if name in ("hidden_strings", "label"):
        value = "changed"
    elif isinstance(value, bool) or value is None:
        value = "on" if value else "off"
    elif isinstance(value, datetime):
        value = f"{value.astimezone(UTC):%Y-%m-%d %H:%M} UTC"
    return f"{name.replace('_', ' ')} {value}"


def apply_project_settings(instance: Project, raw: bool = False, **kwargs: Any) -> None:
    """Links end for good when sharing is forbidden, and the gallery follows the project's patterns."""
    if raw:
        return
    GalleryEntry.objects.filter(link__session__project=instance).update(link=None)
    if not instance.allow_sharing:
        for session in instance.sessions.filter(links__is_main=True, links__mode__in=[Mode.SHARED, Mode.PUBLIC]):
            set_sharing(session, None, {"mode": Mode.PRIVATE})
