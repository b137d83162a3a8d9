"""Decides whether an audience may have a blob."""

from contextlib import AbstractContextManager, nullcontext
from dataclasses import dataclass
from typing import IO

from django.http import Http404

from events_app.models import Citation
from events_app.reading.replay import Replay
from events_app.storage import blobs
from events_app.storage.text_files import holds_in_bytes, masked_copy
from runreel.redaction import Redactor
from runreel.schema.hide_flags import HideFlag
from runreel.schema.values import encode
from sessions_app.scratch import size_of

_CITATIONS_A_QUERY = 20


@dataclass
class VisibleBlob:
    digest: str
    content_type: str
    size: int
    # Set if the audience gets a masked copy, not the stored bytes.
    masked: IO[bytes] | None = None

    def open(self) -> AbstractContextManager[IO[bytes]]:
        if self.masked is None:
            return blobs.opened(self.digest)
        self.masked.seek(0)
        return nullcontext(self.masked)


def access_blob(replay: Replay, digest: str) -> VisibleBlob:
    """A blob that the session holds, and that an event refers to in a field which the audience sees."""
    holding = blobs.held(replay.session, [digest]).get(digest)
    is_picture = holding is not None and holding.content_type.startswith(("image/", "video/"))
    if holding is None or (is_picture and HideFlag.IMAGES in replay.audience.hidden) or not _is_cited(replay, digest):
        raise Http404("There is no such file, or you may not see it.")
    blob = VisibleBlob(digest, holding.content_type, holding.blob.size)
    with blob.open() as stored:
        # Read even for a member, so that a lost file is a 404 before any of a reply is sent.
        stored.read(1)
        if replay.redactor and (masked := masked_copy(stored, replay.redactor)):
            blob.masked, blob.size = masked, size_of(masked)
        elif replay.redactor and not is_picture and holds_in_bytes(stored, _telling_phrases(replay.redactor)):
            raise Http404("This file holds hidden text, and cannot be masked.")
    return blob


def _telling_phrases(redactor: Redactor) -> list[str]:
    """A shorter one turns up in any large file by chance."""
    return [phrase for phrase in redactor.policy.phrases if len(phrase.encode()) >= 4]


def _is_cited(replay: Replay, digest: str) -> bool:
    citations = Citation.objects.filter(session=replay.session, digest=digest)
    if replay.audience.is_member:
        return citations.exists()
    seqs = list(citations.values_list("seq", flat=True))
    for start in range(0, len(seqs), _CITATIONS_A_QUERY):
        citing = replay.events().filter(seq__in=seqs[start : start + _CITATIONS_A_QUERY])
        if any(digest.encode() in encode(event) for event, _ in replay.read(citing, whole=True, inputs=True)):
            return True
    return False
