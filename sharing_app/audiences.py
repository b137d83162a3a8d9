"""What a link's settings let its holder see."""

from events_app.reading.audience import Audience
from runreel.redaction import Policy
from runreel.schema.hide_flags import EVERY_FLAG, HideFlag
from sharing_app.clips import clip_of
from sharing_app.models import ShareLink


def audience_of(link: ShareLink) -> Audience:
    own, phrases = link.session.project.redaction_policy, tuple(link.hidden_strings)
    secrets = None
    if HideFlag.SECRETS in link.hide_flags:
        secrets = Policy(patterns=own.patterns, exceptions=own.exceptions, phrases=phrases, personal=True)
    elif phrases:
        secrets = Policy(phrases=phrases, builtin=False)
    return Audience(
        hidden=EVERY_FLAG.intersection(link.hide_flags),
        secrets=secrets,
        clip=clip_of(link),
        sees_comments=link.include_comments,
    )
