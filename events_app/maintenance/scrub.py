"""Removes a string from a stored session for good, in short pieces, while the session is closed to readers.

The string is never stored. So a scrub that is cut short cannot go on by itself, and the session stays closed to links
until someone scrubs it again.
"""

import time
from collections import Counter
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from datetime import timedelta

from django.contrib.admin.models import LogEntry
from django.db import DatabaseError
from django.db.models import F, QuerySet
from django.dispatch import Signal
from django.utils import timezone

from events_app.db import bulk, word_index
from events_app.ingest.bus import chunks as bus_chunks
from events_app.insight import review
from events_app.insight.failures import grouping
from events_app.live import changes
from events_app.maintenance import deletion
from events_app.maintenance.leftovers import Leftover, Search, in_pages, pooled_messages
from events_app.models import Citation, Comment, Event, Holding, ModelCall, ModelMessage, Score, Step
from events_app.search import index
from events_app.storage import blobs, long_values
from events_app.storage.blobs import Files
from events_app.storage.log import stored_events, stored_form
from events_app.storage.neighbours import Neighbours
from events_app.storage.text_files import masked_copy
from runreel.analysis.calls import INNER_MODEL, masked_details
from runreel.analysis.masking import mask_chunks, mask_event
from runreel.analysis.pairing import PlacedEvent
from runreel.errors import Conflict, InvalidInput
from runreel.redaction import Policy, redactor_for
from runreel.schema import blobrefs
from runreel.schema.events import MAX_NAME_LENGTH, EventData, pieces_of, plain
from runreel.schema.matching import fold
from runreel.schema.provenance import COLUMNS, LONGEST_VALUE
from runreel.schema.scores import LONGEST_LABEL, LONGEST_NAME, LONGEST_SPAN_KEY
from runreel.schema.values import Json, map_strings, parse
from sessions_app import audit
from sessions_app.audit_words import Action, Source
from sessions_app.models import MAX_TITLE_LENGTH, Scrub, Session
from sessions_app.sessions import masked_identifier
from sessions_app.writing import lock, short_transaction

SHORTEST_TEXT = 4
_LEASE = timedelta(seconds=8)
_ROWS_A_PIECE = 100
# Each with its greatest length.
_SCORE_TEXTS = {"name": LONGEST_NAME, "label": LONGEST_LABEL, "comment": None, "span": LONGEST_SPAN_KEY}

# Sent within the last transaction, with `session` and `redactor`, so that other apps can scrub what they keep.
scrubbed = Signal()


@dataclass
class Outcome:
    # How many events, messages and files held the text.
    changed: int
    remaining: list[Leftover]
    # Pictures and other files that are not text, in which only the plain bytes can be looked for.
    unread_files: int


def scrub(session: Session, text: str, by: audit.Actor = Source.COMMAND) -> Outcome:
    if len(fold(text).strip()) < SHORTEST_TEXT:
        raise InvalidInput(f"`text` must have at least {SHORTEST_TEXT} characters.")
    job = _Scrub(session, text)
    with job.closing_the_session(by):
        job.rewrite()
        search = Search(job.session, job.redactor, job.renew_lease)
        search.run()
    if not word_index.purge_removed():
        search.note("the database's file", "A long read is under way, so old copies stay on disk. Scrub again later.")
    return Outcome(job.count, search.leftovers, search.unread_files)


class _Scrub:
    def __init__(self, session: Session, text: str) -> None:
        self.session = session
        self.text = text
        self.redactor = redactor_for(Policy(phrases=(text,), builtin=False))
        self.count = 0
        self._new_digests: dict[str, str] = {}
        # The long values of pooled messages, which no citation accounts for.
        self._pooled_digests: set[str] = set()
        self._row = Session.objects.filter(pk=session.pk)
        self._renewed = time.monotonic()

    @contextmanager
    def closing_the_session(self, by: audit.Actor) -> Iterator[None]:
        with short_transaction():
            self.session = lock(self.session)
            if self.session.scrub_state == Scrub.RUNNING:
                raise Conflict("Another scrub of this session is under way. Try again when it is done.")
            # At the start, since a scrub that is cut short has changed things too.
            audit.record(Action.SESSION_SCRUBBED, by, self.session.project, session=self.session)
            now = timezone.now()
            self._row.update(scrub_lease=now + _LEASE, rewrites=F("rewrites") + 1, review_due=now)
            grouping.withhold_failures(self.session)
            changes.announce(self.session.pk)
        try:
            yield
        except Exception:
            with suppress(DatabaseError), short_transaction():
                self._row.update(scrub_lease=timezone.now())
            raise
        with short_transaction():
            self._row.update(scrub_lease=None, rewrites=F("rewrites") + 1, review_due=timezone.now())
            scrubbed.send(Session, session=self.session, redactor=self.redactor)
            changes.announce(self.session.pk)

    def renew_lease(self) -> None:
        if time.monotonic() - self._renewed > _LEASE.total_seconds() / 8:
            with short_transaction():
                self._row.update(scrub_lease=timezone.now() + _LEASE)
            self._renewed = time.monotonic()

    @contextmanager
    def _piece(self, files: Mapping[blobrefs.BlobRef, blobs.Content]) -> Iterator[None]:
        blobs.write(files)
        with short_transaction():
            blobs.hold(lock(self.session), files)
            yield
        self.renew_lease()

    def rewrite(self) -> None:
        while index.remove_some(self.session):
            self.renew_lease()
        self._files()
        self._messages(after=0)
        self._events(after=0)
        # Once more, for what was recorded meanwhile.
        first_pass, self.session = self.session, self._row.select_related("project").get()
        self._messages(first_pass.message_count)
        self._events(first_pass.last_seq)
        for old, new in self._new_digests.items():
            with self._piece({}):
                Citation.objects.filter(session=self.session, digest=old).update(digest=new)
            deletion.release_files(self.session, [old])
        self._names_of_calls()
        self._scores()
        self._labels()

    def _files(self) -> None:
        for holding in list(Holding.objects.filter(session=self.session)):
            with suppress(blobs.Lost):
                with blobs.opened(holding.blob_id) as stored:
                    masked = masked_copy(stored, self.redactor)
                if masked:
                    ref = blobs.ref_to_file(masked, holding.content_type)
                    with self._piece({ref: masked}):
                        self._new_digests[holding.blob_id] = ref.digest
                    self.count += 1
            self.renew_lease()

    def _with_new_refs(self, value: Json) -> Json:
        def replace(text: str) -> str:
            return blobrefs.PATTERN.sub(lambda ref: ref[0].replace(ref[2], self._new_digests.get(ref[2], ref[2])), text)

        return map_strings(value, replace) if self._new_digests else value

    def _messages(self, after: int) -> None:
        for number, body, digests in pooled_messages(self.session, after):
            if (masked := self._with_new_refs(self.redactor.value(body.get("message")))) != body.get("message"):
                files: Files = {}
                short = long_values.shorten(body | {"message": masked}, files)
                with self._piece(files):
                    ModelMessage.objects.filter(session=self.session, number=number).update(body=short)
                digests = long_values.digests_in(short)
                self.count += 1
            self._pooled_digests |= digests
            self.renew_lease()

    def _events(self, after: int) -> None:
        neighbours = Neighbours(self.session)
        for page in in_pages(self.session, after):
            changed = self._with_streams_masked(page, neighbours)
            for event, _ in page:
                masked = self._with_new_refs(mask_event(self.redactor, event))
                if masked != event:
                    changed[event["seq"]] = masked | {"id": masked_identifier(self.redactor, event["id"])}
            events = list(changed.values())
            for start in range(0, len(events), _ROWS_A_PIECE):
                self._store(events[start : start + _ROWS_A_PIECE])
            self.count += len(events)
            self.renew_lease()

    def _with_streams_masked(self, page: list[PlacedEvent], neighbours: Neighbours) -> dict[int, EventData]:
        """The chunks that changed, by seq. Neighbours are rewritten too, or half of the string would stay in them."""
        changed: dict[int, EventData] = {}
        own = {event["seq"]: event for event, _ in page}
        for stretch in neighbours.stretches(page, self.redactor.reach):
            chunks = [changed.get(each["seq"]) or own.get(each["seq"], each) for part in stretch for each in part]
            before = list(map(_texts_of, chunks))
            mask_chunks(self.redactor, chunks)
            changed |= {each["seq"]: each for each, old in zip(chunks, before, strict=True) if _texts_of(each) != old}
        return changed

    def _store(self, events: list[EventData]) -> None:
        rows = Event.objects.filter(session=self.session)
        old = stored_events(rows.filter(seq__in=[event["seq"] for event in events]), "")
        replaced = {event["seq"]: long_values.digests_in(plain(event)) for event, _ in old}
        files: Files = {}
        forms = [stored_form(event, files) for event in events]
        citations = Citation.objects.filter(session=self.session)
        with self._piece(files):
            for event, (payload, cited) in zip(events, forms, strict=True):
                seq = event["seq"]
                rows.filter(seq=seq).update(payload=parse(payload), type=event["type"][:MAX_NAME_LENGTH])
                if replaced[seq]:
                    citations.filter(seq=seq, digest__in=replaced[seq]).delete()
                bulk.insert(Citation, self.session.pk, ("digest", "seq"), [(digest, seq) for digest in cited])
            # An old long value may hold half of the string, and so not be among the files that were masked.
            if unused := set().union(*replaced.values()) - self._pooled_digests - self._new_digests.keys():
                unused -= set(citations.filter(digest__in=unused).values_list("digest", flat=True))
                deletion.release_files(self.session, list(unused))

    def _names_of_calls(self) -> None:
        steps, model_calls = Step.objects.filter(session=self.session), ModelCall.objects.filter(session=self.session)
        for calls, column in ((steps, "name"), (model_calls, "name"), (model_calls, "provider")):
            self._mask_column(calls, column, lambda name: self.redactor.text(name)[:MAX_NAME_LENGTH])
        consulting = model_calls.filter(usage_details__contains=INNER_MODEL)
        self._mask_column(consulting, "usage_details", lambda details: masked_details(details, self.redactor.text))

    def _mask_column(self, rows: QuerySet, column: str, mask: Callable[[str], str]) -> None:
        for text in list(rows.values_list(column, flat=True).distinct()):
            masked, holding = mask(text), rows.filter(**{column: text})
            while masked != text and (some := list(holding.values_list("pk", flat=True)[:1000])):
                with self._piece({}):
                    rows.model.objects.filter(pk__in=some).update(**{column: masked})

    def _scores(self) -> None:
        scores, mask = Score.objects.filter(session=self.session), self.redactor.text
        for score_id in list(scores.values_list("pk", flat=True)):
            for texts in scores.filter(pk=score_id).values(*_SCORE_TEXTS):
                if (masked := {name: mask(text)[: _SCORE_TEXTS[name]] for name, text in texts.items()}) != texts:
                    with self._piece({}):
                        scores.filter(pk=score_id).update(**masked)
                    self.count += 1
            self.renew_lease()

    def _labels(self) -> None:
        mask = self.redactor.text
        for comment_id, text in list(Comment.objects.filter(session=self.session).values_list("pk", "text")):
            if mask(text) != text:
                with self._piece({}):
                    Comment.objects.filter(pk=comment_id).update(text=mask(text))
        with self._piece({}):
            session = lock(self.session)
            bus_chunks.forget(session)
            tags, metadata = self.redactor.value([session.tags, session.metadata])
            calls_by_model: Counter[str] = Counter()
            for model, count in session.calls_by_model.items():
                calls_by_model[mask(model)[:MAX_NAME_LENGTH]] += count
            self._row.update(
                title=mask(self._without_cut_start(session.title))[:MAX_TITLE_LENGTH],
                agent_task_mode=mask(session.agent_task_mode)[:MAX_TITLE_LENGTH],
                external_id=masked_identifier(self.redactor, session.external_id),
                continues_name=masked_identifier(self.redactor, session.continues_name),
                traced_agent=mask(session.traced_agent)[:MAX_NAME_LENGTH],
                calls_by_model=dict(calls_by_model),
                **{column: mask(getattr(session, column))[:LONGEST_VALUE] for column in COLUMNS.values()},
                tags=tags,
                metadata=metadata,
                warnings=map_strings(session.warnings, mask),
                masks=dict(Counter(session.masks) + Counter(hidden=self.count)),
                streams={},
            )
            # The dashboard's figures hold tool names.
            review.replace_tally(session, Counter())
            # A review may have slipped in, if the lease ran out.
            grouping.withhold_failures(session)
            LogEntry.objects.filter(object_id=str(session.pk)).update(object_repr=str(self._row.get())[:200])

    def _without_cut_start(self, title: str) -> str:
        """A title that was cut short may end in the first part of the text."""
        phrase = fold(self.text).strip()
        for start in range(len(title) - SHORTEST_TEXT) if title.endswith("…") else ():
            if not title[start].isspace() and phrase.startswith(fold(title[start:-1])):
                return f"{title[:start]}…"
        return title


def _texts_of(chunk: EventData) -> list[str]:
    return [holder[field] for _, holder, field in pieces_of(chunk)]
