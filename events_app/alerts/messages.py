"""What a delivery says. Recorded text is read as it is now, and kept apart from Runreel's own words."""

from collections.abc import Iterable
from contextlib import suppress
from dataclasses import dataclass

from django.db.models import QuerySet
from django.http import Http404
from django.utils import translation
from django.utils.translation import gettext as _

from events_app.alerts.conditions import CONDITIONS, SCORES, format_figure
from events_app.alerts.runs import last_statuses
from events_app.models import Score, Step
from events_app.models.alerts import Delivery, Notice, On
from events_app.reading.replay import Replay
from events_app.reading.steps import merged_calls, why_failed
from runreel.analysis.outcomes import run_status_of
from runreel.analysis.tool_details import ToolDetails
from runreel.errors import RunreelError
from runreel.schema.ansi import ACTIVE, on_screen
from runreel.schema.values import as_text, first_of, one_line
from sessions_app.models import Session, Status

_MOST_ITEMS = 1000
# The rest have no `detail`, which takes queries to read.
_MOST_DETAILED = 50
_LONGEST_TEXT = 400


@dataclass(frozen=True)
class Item:
    notice: Notice
    # None once it is deleted.
    session: Session | None
    # Runreel's own words.
    facts: str
    # Recorded text, each on one line.
    title: str = ""
    detail: str = ""

    @property
    def path(self) -> str:
        return self.session.url_at(self.notice.seq) if self.session else ""


@dataclass(frozen=True)
class Message:
    delivery: Delivery
    headline: str
    items: list[Item]


def message_of(delivery: Delivery) -> Message:
    """In English, whatever the language of whoever presses the test button."""
    with translation.override("en"):
        headline, project = str(On(delivery.on).label), as_line(delivery.alert.project.name)
        items = items_of(notices_of(delivery)[:_MOST_ITEMS])
        if delivery.is_test:
            headline = f"Test of the alert “{headline}”"
        elif delivery.count > 1:
            headline = CONDITIONS[delivery.on].several.format(f"{delivery.count:,}")
        elif delivery.on == On.FAILURE_GROUP and items:
            headline = "A resolved failure has returned" if items[0].notice.figures["returned"] else "A new failure"
        return Message(delivery, f"[{project}] {headline}", items)


def notices_of(delivery: Delivery) -> QuerySet[Notice]:
    return delivery.notices.select_related("session", "alert").order_by("pk")


def items_of(notices: Iterable[Notice]) -> list[Item]:
    return [_item(notice, at < _MOST_DETAILED) for at, notice in enumerate(notices)]


def as_line(text: str) -> str:
    return ACTIVE.sub("", one_line(on_screen(text[: _LONGEST_TEXT * 8]), _LONGEST_TEXT))


def _item(notice: Notice, is_detailed: bool) -> Item:
    session, facts = notice.session, _facts(notice)
    if session is None or session.deleted_at:
        return Item(notice, None, " ".join(filter(None, (facts, _("The run has been deleted.")))))
    # It may still hold what someone is taking out.
    if session.scrub_state:
        return Item(notice, session, facts)
    detail = ""
    # An alert without its detail is better than none.
    with suppress(RunreelError, Http404):
        detail = _detail(notice, Replay(session)) if is_detailed else ""
    return Item(notice, session, facts, as_line(str(session)), as_line(detail))


def _facts(notice: Notice) -> str:
    figures = dict(notice.figures)
    if notice.on == On.FAILURE_GROUP:
        return _("This failure was resolved, and has returned.") if figures["returned"] else _("This failure is new.")
    if notice.on == On.RUN_LOOPED:
        return _("Repeated %(repeats)s times with the same result.") % figures
    if "value" not in figures:
        return ""
    figures |= {name: format_figure(notice.on, figures[name]) for name in ("value", "threshold")}
    if "outOf" not in figures:
        return _("%(value)s, against a threshold of %(threshold)s.") % figures
    if notice.on in SCORES:
        words = _("The mean of %(outOf)s in %(windowMinutes)s min is %(value)s, against a threshold of %(threshold)s.")
    else:
        words = _("%(value)s of %(outOf)s failed in %(windowMinutes)s min, against a threshold of %(threshold)s.")
    return words % figures


def _detail(notice: Notice, replay: Replay) -> str:
    if notice.on in SCORES:
        score = Score.objects.filter(session=replay.session, key=notice.key).first()
        return ": ".join(filter(None, (score.name, score.comment))) if score else notice.alert.score
    parts = [_why_run_failed(notice, replay) if notice.on == On.RUN_FAILED else "", _step(notice, replay)]
    return " · ".join(one_line(part, _LONGEST_TEXT // 2) for part in parts) if all(parts) else "".join(parts)


def _why_run_failed(notice: Notice, replay: Replay) -> str:
    failures = (event for event, _place in last_statuses(replay) if run_status_of(event) == Status.ERROR)
    reasons = (
        first_of(each, "errorMsg", "description", "brief") for each in failures if each["timestamp"] <= notice.time
    )
    return as_text(next(filter(None, reasons), ""))


def _step(notice: Notice, replay: Replay) -> str:
    row = replay.events().filter(seq=notice.seq or 0).values_list("row", flat=True).first()
    name = Step.objects.filter(session=replay.session, row=row or 0).values_list("name", flat=True).first()
    if row is None or name is None:
        return ""
    call = ToolDetails(next(merged_calls(replay, [row])))
    return ": ".join(filter(None, (name, why_failed(replay, row, call) or call.summary)))
