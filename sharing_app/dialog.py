"""What the share dialog's buttons do. Each link has a form of its own, and a request comes from one of them."""

from urllib.parse import urlencode

from django.http import Http404, QueryDict
from django.urls import reverse
from django.utils.crypto import salted_hmac
from django.utils.translation import gettext_lazy as _

from runreel.errors import InvalidInput, RunreelError
from runreel.schema.values import Record
from sessions_app.access import Caller
from sessions_app.models import Session
from sessions_app.writing import lock, write_transaction
from sharing_app import links, previews
from sharing_app.access import main_link, named_link
from sharing_app.forms import LinkForm, NewLinkForm, form_for
from sharing_app.models import Mode, ShareLink

OUTCOMES = {
    "saved": _("Saved."),
    "off": _("Saved. This link is off."),
    "expired": _("Saved. This link has expired."),
    "opened": _("Saved. The link is ready to copy."),
    "rekeyed": _("Saved. This link has a new address, and the old one no longer works."),
    "added": _("Added. The link is ready to copy."),
    "revoked": _("The link is revoked."),
    "stopped": _("All sharing has stopped."),
    "repeated": _("That was already saved."),
}


class FormRefused(Exception):
    def __init__(self, form: LinkForm) -> None:
        self.form = form


def carry_out(session: Session, caller: Caller, sent: QueryDict) -> str:
    """Do all that was asked or none of it, and return the address to go on to. Raises FormRefused or Http404."""
    with write_transaction():
        # The form is compared with the links as they stand, which must not change before it is saved.
        session = lock(session)
        if "stop" in sent:
            links.set_sharing(session, caller, {"mode": Mode.PRIVATE})
            return _dialog_url(session, "stopped")
        if "revoke" in sent:
            _revoke(session, caller, sent.get("revoke", ""))
            return _dialog_url(session, "revoked")
        digest = _digest_of(sent)
        if digest and session.sharing_changes.filter(form_digest=digest).exists():
            return _dialog_url(session, "repeated")
        last_change = session.sharing_changes.order_by("pk").values_list("pk", flat=True).last() or 0
        address = _apply_form(session, caller, sent)
        session.sharing_changes.filter(pk__gt=last_change).update(form_digest=digest)
        return address


def _digest_of(sent: QueryDict) -> str:
    """The same when a form is sent again unchanged. Keyed, since a form holds hidden strings."""
    values = sorted(pair for pair in sent.lists() if pair[0] != "csrfmiddlewaretoken")
    return salted_hmac("share dialog", repr(values)).hexdigest() if sent.get("nonce") else ""


def _dialog_url(session: Session, outcome: str, link: ShareLink | None = None) -> str:
    query = {"done": outcome} | ({"link": link.handle} if link else {})
    return f"{reverse('sharing', args=[session.pk])}?{urlencode(query)}"


def _revoke(session: Session, caller: Caller, handle: str) -> None:
    try:
        link = named_link(session, handle)
    except Http404:
        return
    if link.is_main:
        links.close_main_link(session, caller)
    else:
        links.revoke(session, link.pk, caller)


def _apply_form(session: Session, caller: Caller, sent: QueryDict) -> str:
    handle = "new" if "add" in sent else sent.get("link", "main")
    form = NewLinkForm(main_link(session), sent) if handle == "new" else form_for(named_link(session, handle), sent)
    if not form.is_valid():
        raise FormRefused(form)
    try:
        if "preview" in sent:
            return _preview_url(form)
        if isinstance(form, NewLinkForm):
            link = links.add_link(session, caller, form.link_fields())
            return _dialog_url(session, "added" if link.is_live else "expired", link)
        link = _save(form.link, caller, form.link_fields())
        if "rotate" in sent and link.key:
            link = links.rotate(session, link.pk, caller)
        return _dialog_url(session, _outcome(form.link, link), link)
    except InvalidInput:
        # Only cutting a clip raises this, in the API's words.
        form.refuse_steps()
    except RunreelError as error:
        form.add_error(None, str(error))
    raise FormRefused(form)


def _preview_url(form: LinkForm) -> str:
    name = previews.name_for(
        links.as_if_changed(form.link, form.link_fields()), None if isinstance(form, NewLinkForm) else form.link
    )
    return f"{reverse('share', args=[form.link.session.pk])}?preview={name}"


def _save(link: ShareLink, caller: Caller, fields: Record) -> ShareLink:
    if not link.is_main:
        return links.change_link(link.session, link.pk, caller, fields)
    if fields.get("mode") == Mode.PRIVATE:
        # In the dialog the mode is this link's, not the whole session's.
        links.close_main_link(link.session, caller)
        fields = {name: value for name, value in fields.items() if name != "mode"}
    return links.set_sharing(link.session, caller, fields)


def _outcome(before: ShareLink, after: ShareLink) -> str:
    if not after.is_live:
        return "expired" if after.path else "off"
    if before.path == after.path or not after.key:
        return "saved"
    return "rekeyed" if before.path else "opened"
