"""Reads the admins' prices. Each batch of model calls does, so that every server has a new price at once."""

from decimal import Decimal

from django.db import connection

from events_app.models import ModelPrice
from runreel.messages.pricing import OwnPrices, own_price

_QUERY = f'SELECT "model", "input", "output", cache_read, cache_write FROM {ModelPrice._meta.db_table}'


def own_prices() -> OwnPrices:
    with connection.cursor() as cursor:
        cursor.execute(_QUERY)
        rows = cursor.fetchall()
    # SQLite gives floats.
    return {model: own_price(*(None if each is None else Decimal(str(each)) for each in rest)) for model, *rest in rows}
