from typing import Any

from django.core.validators import MinValueValidator
from django.db import models
from django.utils.translation import gettext_lazy as _

from runreel.schema.events import MAX_NAME_LENGTH


def _dollars(label: Any, **options: Any) -> Any:
    return models.DecimalField(label, max_digits=12, decimal_places=6, validators=[MinValueValidator(0)], **options)


class ModelPrice(models.Model):
    """An admin's price for a model, in US dollars for a million tokens. It outranks the list price."""

    model = models.CharField(
        _("Model"),
        max_length=MAX_NAME_LENGTH,
        unique=True,
        help_text=_("Its name as calls give it. End it with * to match every name that begins so."),
    )
    input = _dollars(_("Input"))
    output = _dollars(_("Output"))
    cache_read = _dollars(_("Read from cache"), null=True, blank=True)
    cache_write = _dollars(_("Written to cache"), null=True, blank=True)

    class Meta:
        verbose_name, verbose_name_plural = _("model price"), _("model prices")

    def __str__(self) -> str:
        return self.model

    def clean(self) -> None:
        self.model = self.model.lower()


class Repricing(models.Model):
    """A price has changed, and the stored calls that it may bear on are yet to be priced again."""

    model = models.CharField(max_length=MAX_NAME_LENGTH)
    # The id of the last `ModelCall` that is done.
    done_up_to = models.BigIntegerField(default=0)

    def __str__(self) -> str:
        return self.model
