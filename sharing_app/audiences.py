"""What a link's settings let its holder see."""

from events_app.reading.audience import Audience
from runreel.redaction import Policy
from runreel.schema.hide_flags import EVERY_FLAG, HideFlag
from sharing_app.clips import clip_of
from sharing_app.models import ShareLink


def audience_of(link: ShareLink) -> Audience:
    own, literals = link.session.project.redaction_policy, tuple(link.hidden_strings)
    secrets = None
    if HideFlag.SECRETS in link.hide_flags:
        secrets = Policy(patterns=own.patterns, exceptions=own.exceptions, literals=literals, personal=True)
    elif literals:
        secrets = Policy(literals=literals, builtin=False)
    return Audience(
        hidden=EVERY_FLAG.intersection(link.hide_flags),
        secrets=secrets,
        clip=clip_of(link),
        sees_comments=link.include_comments,
    )
