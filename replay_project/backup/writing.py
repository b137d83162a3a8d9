"""Writes a backup, while servers go on running."""

import os
import shutil
import tempfile
from pathlib import Path
from zipfile import ZIP_DEFLATED, ZipFile

import msgspec
from django.apps import apps
from django.conf import settings
from django.core.files.storage import default_storage
from django.db import connection
from django.db.migrations.loader import MigrationLoader
from django.db.models import Model
from django.utils import timezone

from events_app.db.whole_tables import snapshot
from events_app.models import Holding
from events_app.storage import blobs
from replay_project.backup import layout
from runreel import __version__


def back_up(target: Path, with_secret_key: bool) -> layout.Manifest:
    """The file gets its name only once it is whole, and only its owner may read it."""
    descriptor, draft = tempfile.mkstemp(dir=target.parent, prefix=f".{target.name}-")
    try:
        with os.fdopen(descriptor, "wb") as output:
            with ZipFile(output, "w", ZIP_DEFLATED, compresslevel=1) as archive:
                manifest = _fill(archive, with_secret_key)
            output.flush()
            os.fsync(output.fileno())
        Path(draft).replace(target)
    finally:
        Path(draft).unlink(missing_ok=True)
    return manifest


def _fill(archive: ZipFile, with_secret_key: bool) -> layout.Manifest:
    manifest = layout.Manifest(
        format=layout.FORMAT,
        version=layout.VERSION,
        runreel_version=__version__,
        created_at=timezone.now().isoformat(),
        migrations=dict(MigrationLoader(connection).graph.leaf_nodes()),
        key_fingerprint=layout.fingerprint(settings.SECRET_KEY),
    )
    with snapshot():
        manifest.rows = {label: _write_table(archive, label, model) for label, model in layout.tables_in(apps).items()}
        digests = list(Holding.objects.values_list("blob", flat=True).distinct())
    manifest.missing_files = [digest for digest in digests if not _write_blob(archive, digest)]
    if with_secret_key:
        archive.writestr(layout.SECRET_KEY, settings.SECRET_KEY)
    archive.writestr(layout.MANIFEST, msgspec.json.format(msgspec.json.encode(manifest)))
    return manifest


def _write_table(archive: ZipFile, label: str, model: type[Model]) -> int:
    columns = [field.attname for field in model._meta.concrete_fields]
    count = 0
    with archive.open(layout.table_path(label), "w", force_zip64=True) as output:
        output.write(msgspec.json.encode(columns) + b"\n")
        for row in model._base_manager.order_by("pk").values_list(*columns).iterator(500):
            output.write(msgspec.json.encode(row) + b"\n")
            count += 1
    return count


def _write_blob(archive: ZipFile, digest: str) -> bool:
    """False if the file has gone, as it has if its session was deleted or scrubbed since the snapshot."""
    with blobs.storage_errors():
        if not default_storage.exists(blobs.path_of(digest)):
            return False
        with blobs.opened(digest) as stream, archive.open(layout.blob_path(digest), "w", force_zip64=True) as output:
            shutil.copyfileobj(stream, output)
    return True
