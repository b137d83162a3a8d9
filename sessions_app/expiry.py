"""The expiry that a person gives a key or a link."""

from datetime import MAXYEAR, datetime

from django.core.exceptions import ValidationError
from django.utils import timezone
from django.utils.translation import gettext as _


def validate_expiry(time: datetime) -> None:
    if time <= timezone.now():
        raise ValidationError(_("That time has passed. Choose one in the future."))
    # In another time zone, it might lie past the last year that can be shown.
    if time.year == MAXYEAR:
        raise ValidationError(_("Choose a year before %d.") % MAXYEAR)
