"""Content-addressed files, and which sessions hold them."""

import hashlib
import logging
from collections import Counter
from collections.abc import Collection, Iterable, Iterator, Mapping
from contextlib import contextmanager
from io import BufferedIOBase
from typing import IO, Any, cast

from botocore.exceptions import BotoCoreError, ClientError
from django.core.files import File
from django.core.files.base import ContentFile
from django.core.files.storage import default_storage
from django.http import Http404

from events_app.models import Blob, Holding
from events_app.storage.text_files import masked_copy
from runreel.errors import Unavailable
from runreel.redaction import redactor_for
from runreel.schema.blobrefs import BlobRef, media_type
from sessions_app.models import Session
from sessions_app.scratch import size_of
from sessions_app.writing import lock, write_transaction

logger = logging.getLogger(__name__)

Files = dict[BlobRef, bytes]
Content = bytes | IO[bytes]


class Lost(Http404):
    """Storage answers, but no longer has a file. Trying again will not help, so it costs only what was in it."""


def path_of(digest: str) -> str:
    return f"{digest[:2]}/{digest}"


def preview_path_of(digest: str) -> str:
    return f"{path_of(digest)}.preview"


@contextmanager
def storage_errors() -> Iterator[None]:
    try:
        yield
    except (OSError, BotoCoreError, ClientError) as error:
        logger.warning("Blob storage failed: %s", error)
        raise Unavailable("Blob storage is unavailable. Send the request again.") from error


def _as_file(data: Content) -> Any:
    return ContentFile(data) if isinstance(data, bytes) else File(data)


def ref_to_file(file: IO[bytes], content_type: str) -> BlobRef:
    file.seek(0)
    return BlobRef(media_type(content_type), hashlib.file_digest(cast(BufferedIOBase, file), "sha256").hexdigest())


def write(files: Mapping[BlobRef, Content]) -> None:
    """Put in storage what is not there yet."""
    with storage_errors():
        for ref, data in files.items():
            if not default_storage.exists(path_of(ref.digest)):
                default_storage.save(path_of(ref.digest), _as_file(data))


def hold(session: Session, files: Mapping[BlobRef, Content]) -> None:
    """Within a write transaction: record that the session has these files. Call `write` first, outside it."""
    if not files:
        return
    refs = {ref.digest: ref for ref in sorted(files, key=lambda ref: ref.digest)}
    # The lock keeps `delete_unheld` away. A blob with no row may have lost its file to it since `write`.
    known = set(Blob.objects.select_for_update().filter(pk__in=refs).order_by("pk").values_list("pk", flat=True))
    new = {ref: files[ref] for digest, ref in refs.items() if digest not in known}
    Blob.objects.bulk_create(
        [Blob(ref.digest, size_of(_as_file(data))) for ref, data in new.items()], ignore_conflicts=True
    )
    write(new)
    holdings = [Holding(session=session, blob_id=ref.digest, content_type=ref.content_type) for ref in refs.values()]
    Holding.objects.bulk_create(holdings, ignore_conflicts=True)


def upload(session: Session, file: IO[bytes], content_type: str) -> BlobRef:
    found: Counter[str] = Counter()
    file = masked_copy(file, redactor_for(session.project.redaction_policy), found) or file
    ref = ref_to_file(file, content_type)
    write({ref: file})
    with write_transaction():
        session = lock(session)
        hold(session, {ref: file})
        if found:
            session.masks = dict(found + Counter(session.masks))
            session.save(update_fields=["masks"])
    return ref


def held(session: Session, digests: Collection[str]) -> dict[str, Holding]:
    holdings = Holding.objects.filter(session=session, blob__in=digests).select_related("blob")
    return {holding.blob_id: holding for holding in holdings}


@contextmanager
def opened(digest: str) -> Iterator[IO[bytes]]:
    with storage_errors():
        try:
            with default_storage.open(path_of(digest)) as stream:
                yield stream
        except FileNotFoundError:
            logger.warning("Blob %s is missing from storage. What it held is left out.", digest)
            raise Lost("This file is missing from storage.") from None


def read(digest: str) -> bytes:
    with opened(digest) as stream:
        return stream.read()


def delete_unheld(digests: Iterable[str]) -> None:
    for digest in digests:
        with write_transaction(), storage_errors():
            blob = Blob.objects.select_for_update().filter(pk=digest).first()
            if blob and not blob.holdings.exists():
                default_storage.delete(path_of(digest))
                default_storage.delete(preview_path_of(digest))
                blob.delete()
