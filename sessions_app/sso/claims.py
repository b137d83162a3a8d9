"""What the provider says of a person, read with no trust in its types."""

import logging
import re
import string
from dataclasses import dataclass
from typing import Any

from django.conf import settings
from django.utils.translation import gettext as _

from runreel.errors import NotAllowed

logger = logging.getLogger(__name__)

Claims = dict[str, Any]

_ASCII_LOWER = str.maketrans(string.ascii_uppercase, string.ascii_lowercase)


@dataclass(frozen=True)
class Person:
    subject: str
    # Empty if there is none, or if it is not an address.
    email: str
    is_verified: bool
    nickname: str
    groups: frozenset[str]

    @property
    def verified_email(self) -> str:
        return self.email if self.is_verified else ""


def folded(email: str) -> str:
    """Only ASCII loses its case: `lower()` would turn the Kelvin sign into a k, and one address into another."""
    return email.translate(_ASCII_LOWER)


def merged(of_token: Claims, of_userinfo: Claims) -> Claims:
    """Providers put a claim in either. That one address is verified says nothing of another."""
    if of_userinfo.get("email", of_token.get("email")) != of_token.get("email"):
        of_token = of_token | {"email_verified": False}
    return of_token | of_userinfo


def person_of(claims: Claims) -> Person:
    email = _text(claims.get("email"))
    is_address = len(email) <= 254 and re.fullmatch(r"[^@\s]+@[^@\s]+", email)
    verified = claims.get("email_verified")
    return Person(
        subject=claims["sub"],
        email=folded(email) if is_address else "",
        # Some providers send it as a string.
        is_verified=verified is True or verified == "true",
        nickname=_text(claims.get("preferred_username")),
        groups=_groups(claims) if settings.RUNREEL_OIDC_GROUPS else frozenset(),
    )


def _text(value: object) -> str:
    return value if isinstance(value, str) and value.isprintable() else ""


def _groups(claims: Claims) -> frozenset[str]:
    name = settings.RUNREEL_OIDC_GROUPS_CLAIM
    value = _at(claims, name)
    # Too many to send, so the token only says where they are. Taking that for none would revoke keys for good.
    if value is None and _at(claims.get("_claim_names"), name) is None:
        logger.warning("The provider sent no %r claim for %r, who is taken to be in no group.", name, claims["sub"])
        return frozenset()
    names = value if isinstance(value, list) else [value]
    if not all(type(each) in (str, int) for each in names):
        message = _("The provider did not send your groups as a list of names. Ask an admin to check its claim “%s”.")
        raise NotAllowed(message % name)
    return frozenset(map(str, names))


def _at(claims: object, name: str) -> object:
    """A name may hold dots of its own, as a URL does, or be a path such as realm_access.roles."""
    if not isinstance(claims, dict):
        return None
    first, dot, rest = name.partition(".")
    return claims[name] if name in claims else _at(claims.get(first), rest) if dot else None
