from dataclasses import dataclass

from runreel.analysis.clips import Clip
from runreel.redaction import Policy
from runreel.schema.hide_flags import HideFlag


@dataclass(frozen=True)
class Audience:
    """Who is reading: a member, who sees everything, or an outsider with a link's flags and range."""

    is_member: bool = False
    hidden: frozenset[HideFlag] = frozenset()
    # Redaction to apply again on the way out.
    secrets: Policy | None = None
    clip: Clip | None = None
    sees_comments: bool = False

    @property
    def is_restricted(self) -> bool:
        return bool(self.hidden or self.clip)


MEMBER = Audience(is_member=True, sees_comments=True)
