"""What travels on the bus: one request's events for one session, already validated and masked."""

import uuid
from collections.abc import Sequence

import msgspec
from django.core.files.base import ContentFile
from django.core.files.storage import default_storage

from events_app.ingest.prepare import Prepared
from events_app.storage import blobs
from runreel.schema.blobrefs import BlobRef
from runreel.schema.values import Record

PARCELS = "pending/"


class Item(msgspec.Struct, array_like=True):
    event: Record
    digest: int
    masks: dict[str, int]
    files: list[BlobRef]

    @classmethod
    def of(cls, prepared: Prepared) -> "Item":
        return cls(prepared.event, prepared.digest, prepared.masks, list(prepared.files))

    def prepared(self, files: blobs.Files) -> Prepared:
        own_files = {ref: files[ref] for ref in self.files}
        return Prepared(self.event, self.digest, self.masks, own_files)


class Entry(msgspec.Struct):
    project: int
    user: int | None
    session: str
    items: list[Item]


class LostParcel(Exception):
    pass


def pack_files(batch: Sequence[Prepared]) -> str:
    """Put a batch's files in storage as one parcel, and return its name, or "" if there are none.

    Under their own names they would have no holder yet, and deleting another session with the same file would take it.
    """
    files = {ref: data for prepared in batch for ref, data in prepared.files.items()}
    if not files:
        return ""
    parcel = ContentFile(msgspec.msgpack.encode(list(files.items())))
    with blobs.storage_errors():
        return default_storage.save(PARCELS + uuid.uuid4().hex, parcel)


def unpack_files(parcel: str) -> blobs.Files:
    if not parcel:
        return {}
    with blobs.storage_errors():
        if not default_storage.exists(parcel):
            raise LostParcel(f"Blob storage has no {parcel}. Do servers and workers use the same storage?")
        with default_storage.open(parcel) as stream:
            return dict(msgspec.msgpack.decode(stream.read(), type=list[tuple[BlobRef, bytes]]))


def delete_parcel(parcel: str) -> None:
    if parcel:
        with blobs.storage_errors():
            default_storage.delete(parcel)
