"""What a backup holds.

manifest.json       a `Manifest`
tables/LABEL.jsonl  a line of column names, then a line for each row
blobs/SHA256        each stored file
secret_key          if it was included
"""

from typing import Any

import msgspec
from django.db.models import Model
from django.utils.crypto import salted_hmac

FORMAT = "runreel-backup"
VERSION = 1
MANIFEST = "manifest.json"
SECRET_KEY = "secret_key"
# Logins and failed attempts at them.
_APPS_LEFT_OUT = ("sessions", "axes")
# Part of the word index, which restoring makes again.
_TABLES_LEFT_OUT = ("events_app.indexedpassage",)


class Manifest(msgspec.Struct, rename="camel"):
    format: str
    version: int
    runreel_version: str
    created_at: str
    # The last migration of each app, which says what the tables' columns mean.
    migrations: dict[str, str]
    key_fingerprint: str
    rows: dict[str, int] = {}
    missing_files: list[str] = []


def tables_in(apps: Any) -> dict[str, type[Model]]:
    models = apps.get_models(include_auto_created=True)
    return {
        model._meta.label_lower: model
        for model in models
        if model._meta.managed
        and not model._meta.proxy
        and model._meta.app_label not in _APPS_LEFT_OUT
        and model._meta.label_lower not in _TABLES_LEFT_OUT
    }


def table_path(label: str) -> str:
    return f"tables/{label}.jsonl"


def blob_path(digest: str) -> str:
    return f"blobs/{digest}"


def fingerprint(key: str) -> str:
    return salted_hmac("backup", "", secret=key, algorithm="sha256").hexdigest()[:16]
