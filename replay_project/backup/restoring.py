"""Restores a backup into an empty installation. Its rows go in together or not at all."""

import hashlib
import zlib
from pathlib import Path
from zipfile import BadZipFile, ZipFile

import msgspec
from django.conf import settings
from django.contrib.auth.models import User
from django.core.management import call_command
from django.db import connection
from django.db.migrations.executor import MigrationExecutor

from events_app.alerts import managing as alerts
from events_app.db.whole_tables import replace_rows
from events_app.maintenance import rebuild
from events_app.storage import blobs
from replay_project.backup import layout
from replay_project.config.environment import env
from runreel.errors import Conflict, InvalidInput
from runreel.schema.blobrefs import UNKNOWN_TYPE, BlobRef
from sessions_app.models import Project
from sessions_app.writing import write_transaction


def restore(source: Path, with_new_key: bool) -> layout.Manifest:
    # A first `serve` makes an admin, who is replaced.
    if Project.objects.exists() or User.objects.count() > 1:
        raise Conflict("This installation is not empty. Restore into a new data folder or a new database.")
    try:
        with ZipFile(source) as archive:
            manifest = _manifest_of(archive)
            key = None if with_new_key else _key_to_adopt(archive, manifest)
            _restore_files(archive)
            try:
                _restore_tables(archive, manifest)
            finally:
                call_command("migrate", verbosity=0, skip_checks=True)
    except (BadZipFile, KeyError, zlib.error, msgspec.DecodeError) as error:
        raise InvalidInput(f"{source} is not a Runreel backup, or it is damaged: {error}") from None
    if key:
        (settings.DATA_DIR / "secret_key").write_text(key)
    alerts.start_afresh()
    rebuild.catch_up()
    return manifest


def _manifest_of(archive: ZipFile) -> layout.Manifest:
    fields = msgspec.json.decode(archive.read(layout.MANIFEST), type=dict)
    if fields.get("format") != layout.FORMAT:
        raise BadZipFile("its manifest is of another format")
    known = MigrationExecutor(connection).loader.graph.nodes
    if fields["version"] != layout.VERSION or not all(node in known for node in fields["migrations"].items()):
        raise InvalidInput(f"A newer Runreel ({fields.get('runreelVersion')}) made this backup. Upgrade to restore it.")
    return msgspec.convert(fields, layout.Manifest)


def _key_to_adopt(archive: ZipFile, manifest: layout.Manifest) -> str | None:
    """Under another key, an event that is sent again is no longer known for a duplicate."""
    if manifest.key_fingerprint == layout.fingerprint(settings.SECRET_KEY):
        return None
    is_included = layout.SECRET_KEY in archive.namelist()
    if is_included and not env.str("RUNREEL_SECRET_KEY", ""):
        return archive.read(layout.SECRET_KEY).decode()
    where = f"it is the file `{layout.SECRET_KEY}` in the backup" if is_included else "the backup does not hold it"
    raise Conflict(
        f"This backup was made under another secret key. Set RUNREEL_SECRET_KEY to that one ({where}), "
        "or pass --new-secret-key."
    )


def _restore_files(archive: ZipFile) -> None:
    for name in archive.namelist():
        if name.startswith(layout.blob_path("")) and not name.endswith("/"):
            data = archive.read(name)
            digest = hashlib.sha256(data).hexdigest()
            if name != layout.blob_path(digest):
                raise BadZipFile(f"{name} does not match its hash")
            blobs.write({BlobRef(UNKNOWN_TYPE, digest): data})


def _restore_tables(archive: ZipFile, manifest: layout.Manifest) -> None:
    """Into the schema as it was when the backup was made. Migrating afterwards brings the rows up to date."""
    executor, targets = MigrationExecutor(connection), list(manifest.migrations.items())
    executor.migrate(targets)
    tables = layout.tables_in(executor.loader.project_state(targets).apps)
    with write_transaction():
        for label, count in manifest.rows.items():
            with archive.open(layout.table_path(label)) as lines:
                names = msgspec.json.decode(lines.readline())
                if replace_rows(tables[label], names, map(msgspec.json.decode, lines)) != count:
                    raise BadZipFile(f"{label} should have {count} rows")
        # The word index is of another kind on each database, so it is made again.
        tables["sessions_app.session"]._base_manager.update(indexed_seq=0)
