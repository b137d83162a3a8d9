"""The RUNREEL_OIDC_ settings that need parsing. Each function raises InvalidInput, which stops a starting server."""

import csv
import re
from typing import NamedTuple

from django.conf import settings

from runreel.errors import InvalidInput
from sessions_app.models import Role

_DOMAIN = re.compile(r"[a-z0-9-]+(\.[a-z0-9-]+)*", re.ASCII | re.IGNORECASE)
_LONGEST_LOGIN_SECONDS = 365 * 86_400


class Rule(NamedTuple):
    group: str
    project: str
    role: Role


def issuer() -> str:
    """As identities store it. Providers differ over the last slash, and so do those who copy the address."""
    return settings.RUNREEL_OIDC_ISSUER.rstrip("/")


def allowed_domains() -> set[str]:
    domains = [entry.removeprefix("@") for entry in _entries("RUNREEL_OIDC_ALLOWED_DOMAINS")]
    for domain in domains:
        if not _DOMAIN.fullmatch(domain):
            raise InvalidInput(
                f"RUNREEL_OIDC_ALLOWED_DOMAINS must be like example.com,eu.example.com, and {domain!r} is no domain. "
                "Name each one in full, in ASCII."
            )
    return set(map(str.lower, domains))


def group_rules() -> list[Rule]:
    return [_rule(entry) for entry in _entries("RUNREEL_OIDC_GROUPS")]


def login_seconds() -> int:
    text = settings.RUNREEL_OIDC_LOGIN_SECONDS
    if not (re.fullmatch("[0-9]{1,9}", text) and 0 < int(text) <= _LONGEST_LOGIN_SECONDS):
        raise InvalidInput(f"RUNREEL_OIDC_LOGIN_SECONDS must be a whole number from 1 to {_LONGEST_LOGIN_SECONDS}.")
    return int(text)


def scopes() -> list[str]:
    """Empty where they are left to us."""
    names = settings.RUNREEL_OIDC_SCOPES.replace(",", " ").split()
    if names and "openid" not in names:
        raise InvalidInput("RUNREEL_OIDC_SCOPES must include openid.")
    return names


def _entries(name: str) -> list[str]:
    """Parted by commas or lines. One that holds a comma, as a directory's group names do, is in double quotes."""
    text = getattr(settings, name)
    try:
        rows = list(csv.reader(map(str.strip, text.splitlines()), skipinitialspace=True, strict=True))
    except csv.Error:
        raise InvalidInput(f"{name} has a stray double quote. Put quotes around a whole entry.") from None
    entries = [entry.strip() for row in rows for entry in row if entry.strip()]
    if text and not entries:
        raise InvalidInput(f"{name} is set, but names nothing.")
    return entries


def _rule(entry: str) -> Rule:
    group, _, grant = map(str.strip, entry.rpartition("="))
    project, _, role = map(str.strip, grant.rpartition(":"))
    # Entries parted by anything but a comma would pass for one with a long group.
    runs_on = re.search(rf"=.*:({'|'.join(Role.values)})\b", group)
    if runs_on or not (group and 0 < len(project) <= 100 and role.lower() in Role.values):
        raise InvalidInput(
            f"RUNREEL_OIDC_GROUPS must be entries like GROUP=PROJECT:ROLE, with commas between, and {entry!r} is not "
            f"one. The roles are {', '.join(Role.values)}."
        )
    return Rule(group, project, Role(role.lower()))
