"""Whose account a sign-in opens. A person is an issuer and a subject; an e-mail address counts only the first time."""

import re
from itertools import count

from django.contrib.auth.models import User
from django.utils.translation import gettext as _

from runreel.errors import NotAllowed
from sessions_app import audit, members
from sessions_app.audit_words import Action, Source
from sessions_app.models import Identity
from sessions_app.sso import groups, options
from sessions_app.sso.claims import Person, folded
from sessions_app.writing import write_transaction


def sign_in(person: Person, connecting: User | None = None) -> tuple[User, bool]:
    """The person's account, brought up to date, and whether it existed and was connected just now.

    `connecting` is the account of someone who is logged in, and has asked for that. Raises NotAllowed.
    """
    _check_domain(person)
    with write_transaction():
        members.lock()
        known = User.objects.filter(identities__issuer=options.issuer(), identities__subject=person.subject).first()
        if known and connecting and known != connecting:
            raise NotAllowed(_("This sign-in already belongs to another account, “%s”.") % known)
        existing = known or (User.objects.get(pk=connecting.pk) if connecting else _account_with_address(person))
        user = existing or _new_account(person)
        if not user.is_active:
            raise NotAllowed(_("Your account has been deactivated. Ask an admin."))
        if not known:
            _connect(user, person)
        if person.verified_email and folded(user.email) != person.verified_email:
            user.email = person.verified_email
            user.save(update_fields=["email"])
        groups.apply(user, person.groups)
    return user, bool(existing and not known)


def _check_domain(person: Person) -> None:
    domains = options.allowed_domains()
    if domains and not person.verified_email:
        raise NotAllowed(_("This server needs a verified e-mail address, and the provider sent none for you."))
    if domains and person.email.partition("@")[2] not in domains:
        raise NotAllowed(_("%s is not in a domain that this server allows.") % person.email)


def _account_with_address(person: Person) -> User | None:
    """In doubt it refuses: a second account would take the identity, which the first could then never have."""
    alike = User.objects.filter(email__iexact=person.email).exclude(email="")
    found = [user for user in alike if folded(user.email) == person.email]
    # A leaver's old account does not stand in the way of a current one.
    found = [user for user in found if user.is_active] or found
    if not found:
        return None
    if not person.is_verified:
        reason = _("An account has the address %s, but the provider has not verified that it is yours.")
    elif len(found) > 1:
        reason = _("More than one account has the address %s.")
    elif found[0].is_superuser or found[0].identities.filter(issuer=options.issuer()).exists():
        reason = _("An account has the address %s, but an address is not enough to open that account.")
    else:
        return found[0]
    advice = _(
        "If it is yours, log in with its password or with a link from an admin, "
        "then choose “Connect single sign-on” in the account menu."
    )
    raise NotAllowed(f"{reason % person.email} {advice}")


def _new_account(person: Person) -> User:
    user = User.objects.create_user(_free_name(person), person.verified_email)
    audit.record(Action.USER_MADE, Source.SINGLE_SIGN_ON, None, user.username)
    return user


def _free_name(person: Person) -> str:
    """Owners add members by name, so only a verified address makes a name that looks like one."""
    wish = person.verified_email
    if not re.fullmatch(r"[\w.@+-]{1,140}", wish, re.ASCII):
        chosen = (person.nickname or person.email).partition("@")[0]
        wish = re.sub(r"[^\w.+-]", "", chosen, flags=re.ASCII)[:140] or "user"
    taken = User.objects.filter(username__istartswith=wish).values_list("username", flat=True)
    unavailable = {members.RESERVED_NAME, *map(str.lower, taken)}
    names = (wish if number == 1 else f"{wish}-{number}" for number in count(1))
    return next(name for name in names if name.lower() not in unavailable)


def _connect(user: User, person: Person) -> None:
    Identity.objects.update_or_create(user=user, issuer=options.issuer(), defaults={"subject": person.subject})
    # A password would outlast a ban at the provider, and whoever set it may only have claimed the address.
    # Replacing it also ends the account's other logins. A superuser keeps a way in for when the provider is down.
    if not user.is_superuser:
        user.set_unusable_password()
        user.save(update_fields=["password"])
    audit.record(Action.USER_CONNECTED, Source.SINGLE_SIGN_ON, None, user.username)
