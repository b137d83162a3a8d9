"""Sending mail, which is optional."""

import logging
from urllib.parse import urlsplit

from django.conf import settings
from django.template.loader import render_to_string

from runreel.errors import Unavailable

logger = logging.getLogger(__name__)


def is_set_up() -> bool:
    return bool(settings.EMAIL_HOST)


def own_address() -> str:
    """Where this installation is served, or was last. Never a request's `Host`, which its sender chooses."""
    remembered = settings.DATA_DIR / "address"
    return settings.RUNREEL_PUBLIC_URL or (remembered.read_text() if remembered.exists() else "http://127.0.0.1:8000")


def send(to: str, template: str, path: str, **context: object) -> None:
    """A message with one link. The template's first line is the subject. Raises Unavailable."""
    text = render_to_string(f"mail/{template}.txt", context | {"url": own_address() + path})
    subject, _, body = text.strip().partition("\n")
    send_text([to], subject, body)


def send_text(to: list[str], subject: str, body: str, message_id: str = "") -> None:
    """With a `message_id`, a mailbox can tell a mail that was sent twice. Raises Unavailable."""
    from django.core.mail import EmailMessage

    if not is_set_up():
        raise Unavailable("This server sends no mail.")
    headers = {"Auto-Submitted": "auto-generated"}
    if message_id:
        headers["Message-ID"] = f"<{message_id}@{urlsplit(own_address()).hostname}>"
    try:
        EmailMessage(subject, body.strip() + "\n", to=to, headers=headers).send()
    except (OSError, ValueError) as error:
        logger.warning("A mail could not be sent (check RUNREEL_EMAIL_URL): %r", error)
        raise Unavailable("The mail could not be sent.") from error
