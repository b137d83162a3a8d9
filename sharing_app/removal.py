"""This app's part in scrubbing or deleting a session."""

from typing import Any

from runreel.redaction import Redactor
from runreel.redaction.masks import mask
from sessions_app.models import Session
from sharing_app import gallery


def end_links(session: Session, **kwargs: Any) -> None:
    gallery.relist(session)
    session.links.all().delete()


def scrub_labels(session: Session, redactor: Redactor, **kwargs: Any) -> None:
    gallery.relist(session)
    for link in session.links.all():
        link.label = redactor.text(link.label)[:100]
        link.hidden_strings = [text for text in map(redactor.text, link.hidden_strings) if text != mask("hidden")]
        link.save(update_fields=["label", "hidden_strings"])
    for change in session.sharing_changes.all():
        if (description := redactor.text(change.description)) != change.description:
            session.sharing_changes.filter(pk=change.pk).update(description=description)
