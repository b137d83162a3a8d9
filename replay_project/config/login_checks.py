"""The errors in the settings for logging in. The provider is not asked, so a server starts while it is down."""

import os
import re
from collections.abc import Iterator
from urllib.parse import urlsplit

from django.conf import settings

from replay_project.config.environment import env
from runreel.errors import InvalidInput

_NEEDED = ("RUNREEL_OIDC_ISSUER", "RUNREEL_OIDC_CLIENT_ID", "RUNREEL_OIDC_CLIENT_SECRET")
_SWITCH = ("", "true", "false", "1", "0", "on", "off", "yes", "no")


def errors() -> Iterator[str]:
    if env.str("RUNREEL_PASSWORD_LOGIN", "").strip().lower() not in _SWITCH:
        yield "RUNREEL_PASSWORD_LOGIN must be true or false."
    elif not (settings.RUNREEL_PASSWORD_LOGIN or settings.RUNREEL_OIDC_ISSUER):
        yield "RUNREEL_PASSWORD_LOGIN is off and RUNREEL_OIDC_ISSUER is not set, so nobody could log in."
    given = sorted(name for name, value in os.environ.items() if name.startswith("RUNREEL_OIDC_") and value)
    if not given:
        return
    from sessions_app.sso import options

    # A misspelt list of domains would let everyone in.
    for name in given:
        if not hasattr(settings, name):
            known = ", ".join(each for each in dir(settings) if each.startswith("RUNREEL_OIDC_"))
            yield f"{name} is not a setting. Those of single sign-on are {known}."
    if missing := [name for name in _NEEDED if not getattr(settings, name)]:
        yield f"Single sign-on also needs {' and '.join(missing)}."
    if settings.RUNREEL_OIDC_ISSUER and not _is_issuer(settings.RUNREEL_OIDC_ISSUER):
        yield "RUNREEL_OIDC_ISSUER must be like https://login.example.com/realms/team, without /.well-known/…"
    for parse in (options.allowed_domains, options.group_rules, options.login_seconds, options.scopes):
        try:
            parse()
        except InvalidInput as error:
            yield str(error)


def warnings() -> Iterator[str]:
    if not _is_issuer(settings.RUNREEL_OIDC_ISSUER):
        return
    issuer = urlsplit(settings.RUNREEL_OIDC_ISSUER)
    if issuer.scheme == "http" and issuer.hostname not in ("localhost", "127.0.0.1", "::1"):
        yield "RUNREEL_OIDC_ISSUER is not https, so anyone on the network between can sign in as anyone."
    if issuer.hostname in ("accounts.google.com", "gitlab.com") and not settings.RUNREEL_OIDC_ALLOWED_DOMAINS:
        yield f"Without RUNREEL_OIDC_ALLOWED_DOMAINS, anyone with an account at {issuer.hostname} can sign in."


def _is_issuer(text: str) -> bool:
    try:
        url = urlsplit(text)
        has_host = url.scheme in ("http", "https") and url.hostname and url.port != 0
    except ValueError:
        return False
    return bool(has_host) and not re.search(r"[?#\s]|//[^/]*@|/\.well-known", text)
