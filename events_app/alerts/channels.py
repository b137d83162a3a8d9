"""A message as a webhook, in Slack and in a mail. Sending touches no database, so it can wait on any thread."""

import base64
import hmac
import html
import time

import msgspec

from events_app.alerts.messages import Item, Message
from events_app.alerts.posting import Outcome, post
from events_app.models.alerts import Channel, Result
from runreel.errors import Unavailable
from runreel.schema.timestamps import to_datetime
from runreel.schema.values import Record
from sessions_app import mail

# In a message that people read. It links to the rest.
_MOST_SHOWN = 10


def send(message: Message) -> Outcome:
    alert, base_url = message.delivery.alert, mail.own_address()
    if alert.channel == Channel.EMAIL:
        return _mail(message, base_url)
    if alert.channel == Channel.SLACK:
        return post(alert.target, msgspec.json.encode(_for_slack(message, base_url)), {})
    body = msgspec.json.encode(_for_webhook(message, base_url))
    return post(alert.target, body, _signed(alert.secret, message.delivery.message_id, body))


def _signed(secret: str, message_id: str, body: bytes) -> dict[str, str]:
    """The headers of Standard Webhooks. Each attempt has its own time, since receivers refuse an old one."""
    now, key = str(int(time.time())), base64.b64decode(secret.removeprefix("whsec_"))
    signature = base64.b64encode(hmac.digest(key, f"{message_id}.{now}.".encode() + body, "sha256")).decode()
    return {"webhook-id": message_id, "webhook-timestamp": now, "webhook-signature": f"v1,{signature}"}


def _main_path(message: Message) -> str:
    return next((item.path for item in message.items if item.path), message.delivery.get_absolute_url())


def _for_webhook(message: Message, base_url: str) -> Record:
    delivery = message.delivery
    return {
        "type": "test" if delivery.is_test else delivery.on,
        "timestamp": delivery.created_at,
        "data": {
            "alertId": delivery.alert.pk,
            "project": delivery.alert.project.name,
            "summary": message.headline,
            "count": delivery.count,
            "url": base_url + _main_path(message),
            "logUrl": base_url + delivery.get_absolute_url(),
            "items": [item_json(item, base_url) for item in message.items],
        },
    }


def item_json(item: Item, base_url: str) -> Record:
    session = item.session
    return {
        "sessionId": session and str(session.pk),
        "externalId": session.external_id if session and not session.scrub_state else None,
        "title": item.title or None,
        "seq": item.notice.seq,
        "url": base_url + item.path if item.path else None,
        "time": to_datetime(item.notice.time).isoformat(),
        "detail": item.detail or None,
        **item.notice.figures,
    }


def _link_label(item: Item) -> str:
    return "Open the step" if item.notice.seq else "Open the run"


def _ending(message: Message) -> str:
    """The words of the last link, if it needs one."""
    if (more := message.delivery.count - _MOST_SHOWN) > 0:
        return f"And {more:,} more"
    return "" if message.items else "Open the delivery log"


def _for_slack(message: Message, base_url: str) -> Record:
    """Recorded text goes only in `plain_text`, where Slack reads no markup, mention or link."""

    def plain(text: str) -> Record:
        return {"type": "section", "text": {"type": "plain_text", "text": _escaped(text), "emoji": False}}

    def link(label: str, path: str) -> Record:
        text = {"type": "mrkdwn", "text": f"<{_escaped(base_url + path)}|{label}>", "verbatim": True}
        return {"type": "context", "elements": [text]}

    blocks = [plain(message.headline)]
    for item in message.items[:_MOST_SHOWN]:
        if lines := "\n".join(filter(None, (item.facts, item.title, item.detail))):
            blocks.append(plain(lines))
        if item.path:
            blocks.append(link(_link_label(item), item.path))
    if ending := _ending(message):
        blocks.append(link(ending, message.delivery.get_absolute_url()))
    # This is what a notification shows.
    text = _escaped(f"{message.headline} {base_url}{_main_path(message)}")
    return {"text": text, "mrkdwn": False, "blocks": blocks, "unfurl_links": False, "unfurl_media": False}


def _escaped(text: str) -> str:
    """Slack refuses a section of over 3,000 characters."""
    escaped = html.escape(text, quote=False)
    return escaped if len(escaped) <= 3000 else _escaped(text[: len(text) * 3 // 4] + "…")


def _mail(message: Message, base_url: str) -> Outcome:
    """Plain text, with no recorded text in a header. Each recorded line is quoted, so none can pass for ours."""
    delivery, paragraphs = message.delivery, [message.headline]
    for item in message.items[:_MOST_SHOWN]:
        quoted = [f"> {text}" for text in (item.title, item.detail) if text]
        link = item.path and f"{_link_label(item)}: {base_url}{item.path}"
        paragraphs.append("\n".join(filter(None, (item.facts, *quoted, link))))
    if ending := _ending(message):
        paragraphs.append(f"{ending}: {base_url}{delivery.get_absolute_url()}")
    paragraphs.append(f"An owner of the project can change this alert: {base_url}{delivery.alert.get_absolute_url()}")
    recipients = [each.strip() for each in delivery.alert.target.split(",")]
    try:
        mail.send_text(recipients, message.headline, "\n\n".join(paragraphs), delivery.message_id)
    except Unavailable:
        return Outcome(Result.MAIL)
    return Outcome(Result.ACCEPTED)
