"""The mail server, from RUNREEL_EMAIL_URL."""

from typing import NamedTuple
from urllib.parse import unquote, urlsplit

_USUAL_PORTS = {"smtp": 25, "smtp+tls": 587, "smtp+ssl": 465}


class MailServer(NamedTuple):
    scheme: str = ""
    host: str = ""
    port: int = 0
    user: str = ""
    password: str = ""


def server_at(url: str) -> MailServer:
    """One with no host if `url` is empty or wrong. `checks` tells the two apart."""
    try:
        parts = urlsplit(url)
        port = parts.port
    except ValueError:
        return MailServer()
    if parts.scheme not in _USUAL_PORTS or not parts.hostname or parts.path.strip("/") or parts.query or parts.fragment:
        return MailServer()
    login = unquote(parts.username or ""), unquote(parts.password or "")
    return MailServer(parts.scheme, parts.hostname, port or _USUAL_PORTS[parts.scheme], *login)
