"""A session's user, version and environment, and which source has the say on each."""

from collections.abc import Sequence

from django.db import models
from django.utils.translation import gettext_lazy as _

from runreel.schema.provenance import COLUMNS, LONGEST_VALUE

PROVENANCE_FIELDS = (*COLUMNS.values(), "provenance_ranks")
# The rank of what was said outright. It comes before that of any span.
GIVEN = (-1,)


class Provenance(models.Model):
    user_id = models.CharField(_("User ID"), max_length=LONGEST_VALUE, blank=True, default="")
    version = models.CharField(_("Version"), max_length=LONGEST_VALUE, blank=True, default="")
    environment = models.CharField(_("Environment"), max_length=LONGEST_VALUE, blank=True, default="")
    # By column, the rank of its value's source. Under `tags`, hashes of those that spans have offered.
    provenance_ranks = models.JSONField(default=dict)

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

    def take_provenance_of(self, other: "Provenance") -> None:
        for column in other.provenance_ranks.keys() & COLUMNS.values():
            self.offer(column, getattr(other, column), other.provenance_ranks[column])
