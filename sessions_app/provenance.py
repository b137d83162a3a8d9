"""A session's user, version and environment, and which source has the say on each."""

from collections.abc import Iterable, Sequence

from django.db import models
from django.utils.crypto import salted_hmac
from django.utils.translation import gettext_lazy as _

from runreel.schema.provenance import COLUMNS, LONGEST_VALUE, MAX_TAG_LENGTH, MOST_TAGS

PROVENANCE_FIELDS = (*COLUMNS.values(), "provenance_ranks")
# The rank of what was said outright. It comes before that of any span.
GIVEN = (-1,)


class Provenance(models.Model):
    user_id = models.CharField(_("User ID"), max_length=LONGEST_VALUE, blank=True, default="")
    version = models.CharField(_("Version"), max_length=LONGEST_VALUE, blank=True, default="")
    environment = models.CharField(_("Environment"), max_length=LONGEST_VALUE, blank=True, default="")
    tags = models.JSONField(_("tags"), default=list, blank=True)
    # By column, the rank of its value's source. Under `tags`, hashes of those that spans have offered.
    provenance_ranks = models.JSONField(default=dict)
    # When its latest import began, in epoch milliseconds. What happened before that alerts nobody.
    import_time = models.BigIntegerField(null=True)

    class Meta:
        abstract = True

    def give(self, column: str, value: str) -> None:
        setattr(self, column, value[:LONGEST_VALUE])
        self.provenance_ranks[column] = list(GIVEN)

    def offer(self, column: str, value: str, rank: Sequence[int]) -> None:
        """The lowest rank wins, so the order of offers does not matter."""
        value, held = value[:LONGEST_VALUE], self.provenance_ranks.get(column)
        if held is None or (held != list(GIVEN) and (list(rank), value) < (held, getattr(self, column))):
            setattr(self, column, value)
            self.provenance_ranks[column] = list(rank)

    def offer_tags(self, tags: Iterable[str]) -> None:
        """Each is taken once, so one that a person has removed does not come back with the next span."""
        for tag in (tag[:MAX_TAG_LENGTH] for tag in tags):
            if tag not in self.tags and len(self.tags) < MOST_TAGS:
                # Keyed, or it would confirm a guess at a tag that was scrubbed.
                mark, taken = salted_hmac("tag", tag).hexdigest()[:8], self.provenance_ranks.setdefault("tags", [])
                if mark not in taken:
                    self.tags.append(tag)
                    taken[:] = [*taken[-MOST_TAGS * 2 :], mark]

    def take_provenance_of(self, other: "Provenance") -> None:
        for column in other.provenance_ranks.keys() & COLUMNS.values():
            self.offer(column, getattr(other, column), other.provenance_ranks[column])
