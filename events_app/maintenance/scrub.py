"""Removes a string from a stored session for good."""

from collections import Counter, defaultdict

from django.contrib.admin.models import LogEntry
from django.db import transaction
from django.dispatch import Signal

from events_app.db import bulk, word_index
from events_app.ingest.bus import chunks as bus_chunks
from events_app.insight import review
from events_app.live import changes
from events_app.models import Citation, Comment, Event, Holding, ModelCall, ModelMessage, Step
from events_app.search import index
from events_app.storage import blobs, long_values
from events_app.storage.blobs import Files
from events_app.storage.log import fill_in, stored_events, stored_form
from runreel.analysis.pairing import PlacedEvent
from runreel.errors import InvalidInput
from runreel.redaction import Policy, redactor_for
from runreel.schema import blobrefs
from runreel.schema.events import MAX_NAME_LENGTH, pieces_of, plain, position
from runreel.schema.values import Json, map_strings, parse
from sessions_app.models import MAX_TITLE_LENGTH, Session
from sessions_app.sessions import masked_identifier
from sessions_app.writing import lock, write_transaction

SHORTEST_TEXT = 4
_EVENTS_A_PAGE = 500

# Sent within the transaction, with `session` and `redactor`, so that other apps can scrub what they keep.
scrubbed = Signal()


def scrub(session: Session, text: str) -> int:
    """Returns how many events, messages and files held the text."""
    if len(text) < SHORTEST_TEXT:
        raise InvalidInput(f"`text` must have at least {SHORTEST_TEXT} characters.")
    with write_transaction():
        count = _Scrub(lock(session), text).run()
        transaction.on_commit(word_index.purge_removed)
    return count


class _Scrub:
    def __init__(self, session: Session, text: str) -> None:
        self.session = session
        self.text = text
        self.redactor = redactor_for(Policy(literals=(text,), builtin=False))
        self.files: Files = {}
        self.new_digests: dict[str, str] = {}
        # Long values by seq; then those whose events were rewritten, which may hold part of the text and no more.
        self.long_digests: dict[int, set[str]] = {}
        self.superseded: set[str] = set()
        self.count = 0

    def run(self) -> int:
        index.remove(self.session)
        self._files()
        self._events()
        self._messages()
        self._labels()
        blobs.write(self.files)
        blobs.hold(self.session, self.files)
        for old, new in self.new_digests.items():
            Citation.objects.filter(session=self.session, digest=old).update(digest=new)
        cited = Citation.objects.filter(session=self.session, digest__in=self.superseded)
        released = self.new_digests.keys() | (self.superseded - set(cited.values_list("digest", flat=True)))
        Holding.objects.filter(session=self.session, blob__in=released).delete()
        transaction.on_commit(lambda: blobs.delete_unheld(released))
        bus_chunks.forget(self.session)
        scrubbed.send(Session, session=self.session, redactor=self.redactor)
        changes.announce(self.session.pk)
        return self.count

    def _files(self) -> None:
        for holding in Holding.objects.filter(session=self.session):
            data = blobs.read(holding.blob_id)
            if (masked := blobs.redact_file(data, self.redactor)) != data:
                self.new_digests[holding.blob_id] = long_values.keep(masked, holding.content_type, self.files).digest
                self.count += 1

    def _masked(self, value: Json) -> Json:
        def with_new_refs(text: str) -> str:
            return blobrefs.PATTERN.sub(lambda ref: ref[0].replace(ref[2], self.new_digests.get(ref[2], ref[2])), text)

        return map_strings(self.redactor.value(value), with_new_refs)

    def _read(self, after: int) -> list[PlacedEvent]:
        page = Event.objects.filter(session=self.session, seq__gt=after, seq__lte=after + _EVENTS_A_PAGE)
        entries = stored_events(page, "")
        self.long_digests |= {
            event["seq"]: found for event, _ in entries if (found := long_values.digests_in(plain(event)))
        }
        fill_in(self.session, entries, whole=True, inputs=False)
        return entries

    def _masked_chunks(self, pages: range) -> dict[int, dict[str, str]]:
        """The chunks that change when each stream is read as one text, by seq and field."""
        streams = defaultdict(list)
        for after in pages:
            for event, place in self._read(after):
                for _, holder, field in pieces_of(event):
                    streams[place.row, field].append((*position(event), holder[field]))
        changed: dict[int, dict[str, str]] = defaultdict(dict)
        for (_, field), chunks in streams.items():
            chunks.sort()
            masked = self.redactor.chunks([text for _, _, text in chunks])
            for (_, seq, old), new in zip(chunks, masked, strict=True):
                if new != old:
                    changed[seq][field] = new
        return changed

    def _events(self) -> None:
        pages = range(0, self.session.last_seq, _EVENTS_A_PAGE)
        chunks = self._masked_chunks(pages)
        for event in (event for after in pages for event, _ in self._read(after)):
            seq = event["seq"]
            for _, holder, field in pieces_of(event) if seq in chunks else ():
                holder[field] = chunks[seq].get(field, holder[field])
            masked = self._masked(event)
            if masked != event or seq in chunks:
                masked["id"] = masked_identifier(self.redactor, event["id"])
                payload, cited = stored_form(masked, self.files)
                event_type = masked.get("type", event["type"])[:MAX_NAME_LENGTH]
                Event.objects.filter(session=self.session, seq=seq).update(payload=parse(payload), type=event_type)
                replaced = self.long_digests.get(seq, set())
                Citation.objects.filter(session=self.session, seq=seq, digest__in=replaced).delete()
                self.superseded |= replaced
                bulk.insert(Citation, self.session.pk, ("digest", "seq"), [(digest, seq) for digest in cited])
                self.count += 1

    def _messages(self) -> None:
        for message in ModelMessage.objects.filter(session=self.session):
            self.superseded -= long_values.digests_in(message.body)
            long_values.restore(self.session, [message.body])
            if (masked := self._masked(message.body.get("message"))) != message.body.get("message"):
                message.body = long_values.shorten({"message": masked}, self.files)
                message.save(update_fields=["body"])
                self.count += 1

    def _labels(self) -> None:
        session, mask = self.session, self.redactor.text
        for table in (Step, ModelCall):
            for name in set(table.objects.filter(session=session).values_list("name", flat=True)):
                if mask(name) != name:
                    table.objects.filter(session=session, name=name).update(name=mask(name)[:MAX_NAME_LENGTH])
        session.title = mask(self._without_cut_start(session.title))[:MAX_TITLE_LENGTH]
        session.agent_task_mode = mask(session.agent_task_mode)[:MAX_TITLE_LENGTH]
        session.external_id = masked_identifier(self.redactor, session.external_id)
        session.tags, session.metadata = self.redactor.value([session.tags, session.metadata])
        session.masks = dict(Counter(session.masks) + Counter(hidden=self.count))
        session.streams = {}
        for comment in Comment.objects.filter(session=session):
            Comment.objects.filter(pk=comment.pk).update(text=mask(comment.text))
        session.continues_name = masked_identifier(self.redactor, session.continues_name)
        # The dashboard's figures hold tool names.
        review.replace_tally(session, Counter())
        session.review_due = session.next_review()
        session.rewrites += 1
        session.save()
        LogEntry.objects.filter(object_id=str(session.pk)).update(object_repr=str(session)[:200])

    def _without_cut_start(self, title: str) -> str:
        """A title that was cut short may end in the first part of the text."""
        starts = (self.text[:length] + "…" for length in range(min(len(self.text), len(title)), SHORTEST_TEXT - 1, -1))
        return next((title.removesuffix(start) + "…" for start in starts if title.endswith(start)), title)
