"""What travels on the bus: one request's events for one session, already validated and masked."""

import uuid
from collections.abc import Sequence
from typing import cast

import msgspec
from django.core.files.base import ContentFile
from django.core.files.storage import default_storage

from events_app.ingest.prepare import Prepared
from events_app.storage import blobs
from runreel.schema.blobrefs import BlobRef
from runreel.schema.events import EventData, plain
from runreel.schema.values import Record, weight_of

PENDING_FOLDER = "pending/"


class BusEvent(msgspec.Struct, array_like=True):
    # Not typed as `EventData`, or decoding would drop the fields that it does not know.
    event: Record
    digest: int
    masks: dict[str, int]
    files: list[BlobRef]

    @classmethod
    def of(cls, prepared: Prepared) -> "BusEvent":
        return cls(plain(prepared.event), prepared.digest, prepared.masks, list(prepared.files))

    def prepared(self, files: blobs.Files) -> Prepared:
        own_files = {ref: files[ref] for ref in self.files}
        return Prepared(cast(EventData, self.event), self.digest, self.masks, own_files, weight_of(self.event))


class BusEntry(msgspec.Struct):
    project: int
    user: int | None
    session: str
    items: list[BusEvent]


class PendingFileLost(Exception):
    pass


def pack_files(batch: Sequence[Prepared]) -> str:
    """Put a batch's files in storage as one pending file, and return its name, or "" if there are none.

    Under their own names they would have no holder yet, and deleting another session with the same file would take it.
    """
    files = {ref: data for prepared in batch for ref, data in prepared.files.items()}
    if not files:
        return ""
    pending_file = ContentFile(msgspec.msgpack.encode(list(files.items())))
    with blobs.storage_errors():
        return default_storage.save(PENDING_FOLDER + uuid.uuid4().hex, pending_file)


def unpack_files(pending_file: str) -> blobs.Files:
    if not pending_file:
        return {}
    with blobs.storage_errors():
        if not default_storage.exists(pending_file):
            raise PendingFileLost(f"Blob storage has no {pending_file}. Do servers and workers use the same storage?")
        with default_storage.open(pending_file) as stream:
            return dict(msgspec.msgpack.decode(stream.read(), type=list[tuple[BlobRef, bytes]]))


def delete_pending_file(pending_file: str) -> None:
    if pending_file:
        with blobs.storage_errors():
            default_storage.delete(pending_file)
