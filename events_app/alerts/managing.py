"""Making, changing, pausing and deleting alerts, for the admin and the API alike."""

import base64
import copy
import secrets
import socket
from collections.abc import Iterator
from contextlib import suppress
from typing import Any

from django.core.exceptions import ValidationError
from django.core.validators import validate_email
from django.db.models import Exists, OuterRef, Q, QuerySet
from django.http import Http404
from django.utils import timezone
from django.utils.translation import gettext as _

from events_app.alerts.addresses import PrivateAddress, addresses_of, parse_url
from events_app.alerts.conditions import CONDITIONS, COSTS, RATES, SCORES, SETTINGS
from events_app.models.alerts import Alert, Channel, Delivery, Notice, Pause, State
from runreel.errors import InvalidInput
from runreel.schema.scores import LARGEST_NUMBER
from runreel.schema.timestamps import now_ms
from runreel.schema.values import Record
from sessions_app import audit, mail, members
from sessions_app.access import Caller, owned_projects
from sessions_app.audit_words import Action, Source
from sessions_app.models import Project, Session, Status
from sessions_app.writing import write_transaction

LONGEST_WINDOW_MINUTES = 7 * 24 * 60
LARGEST_MINIMUM = 10**6
_MOST_RECIPIENTS = 20
_MOST_ALERTS = 100
_CONDITION = ("on", *SETTINGS)
_DESTINATION = ("channel", "target")


def owned_alerts(caller: Caller) -> QuerySet[Alert]:
    return Alert.objects.filter(project__in=owned_projects(caller)).select_related("project", "owner")


def in_force() -> QuerySet[Alert]:
    """Asks about the owner each time, since a bulk change of roles sends no signal."""
    owns = Exists(members.active_owners().filter(project=OuterRef("project"), user=OuterRef("owner")))
    return Alert.objects.filter(Q(owns) | Q(owner__is_superuser=True, owner__is_active=True), paused="")


def make(project: Project, fields: Record, by: Caller) -> Alert:
    """Raises ValidationError, by field. Not within a transaction, since it may wait for a name to be looked up."""
    secret = "whsec_" + base64.b64encode(secrets.token_bytes(32)).decode()
    alert = _with(Alert(project=project, owner=by.user, secret=secret), fields)
    _check_destination(alert)
    with write_transaction():
        if Alert.objects.filter(project=project).count() >= _MOST_ALERTS:
            raise InvalidInput(_("A project can have at most %d alerts.") % _MOST_ALERTS)
        alert.save()
        _record(Action.ALERT_MADE, by, alert)
    return alert


def change(alert: Alert, fields: Record, by: Caller) -> Alert:
    """As `make`. Whoever resumes an alert, or sends it elsewhere, becomes its owner."""
    if _differ(alert, wanted := _with(alert, fields), _DESTINATION):
        _check_destination(wanted)
        fields = fields | {name: getattr(wanted, name) for name in _DESTINATION}
    with write_transaction():
        before = _locked(alert)
        after = _with(before, fields)
        is_resumed = before.paused and not after.paused
        if is_resumed or _differ(before, after, _DESTINATION):
            after.owner = by.user
        if is_resumed or _differ(before, after, _CONDITION):
            after.watching_since = timezone.now()
        after.save()
        if _differ(before, after, (*_CONDITION, *_DESTINATION)):
            _record(Action.ALERT_CHANGED, by, after)
        if is_resumed:
            _record(Action.ALERT_RESUMED, by, after)
        elif after.paused and not before.paused:
            _stop(after, by)
    return after


def delete(alert: Alert, by: Caller) -> None:
    with write_transaction():
        alert = _locked(alert)
        _record(Action.ALERT_DELETED, by, alert)
        alert.delete()


def pause(alerts: QuerySet[Alert], why: Pause, by: Source) -> None:
    for alert in list(alerts.filter(paused="")):
        with write_transaction():
            if Alert.objects.filter(pk=alert.pk, paused="").update(paused=why):
                _stop(alert, by)


def pause_those_of_former_owners(**signal: Any) -> None:
    """Runs around each change to a user or a membership, so that none resumes by itself when its owner comes back."""
    if members.may_end_access(**signal):
        pause(Alert.objects.exclude(pk__in=in_force().values("pk")), Pause.OWNER_LEFT, Source.LOSS_OF_ACCESS)


def start_afresh() -> None:
    """After a restore. The installation that made the backup has told what it held, or it is old by now."""
    with write_transaction():
        _cancel(Alert.objects.all())
        Alert.objects.update(watching_since=timezone.now())
        watched = Session.objects.filter(project__in=Alert.objects.values("project"))
        watched.filter(status=Status.RUNNING).update(import_time=now_ms())


def _locked(alert: Alert) -> Alert:
    if locked := Alert.objects.select_for_update(no_key=True).filter(pk=alert.pk).first():
        return locked
    raise Http404("The alert has been deleted.")


def _stop(alert: Alert, by: audit.Actor) -> None:
    _cancel(Alert.objects.filter(pk=alert.pk))
    _record(Action.ALERT_PAUSED, by, alert)


def _cancel(alerts: QuerySet[Alert]) -> None:
    Delivery.objects.filter(alert__in=alerts, state=State.WAITING).update(state=State.CANCELLED, due_at=None)
    Notice.objects.filter(alert__in=alerts, delivery=None).delete()


def _record(action: Action, by: audit.Actor, alert: Alert) -> None:
    limit: Record = {} if alert.threshold is None else {"threshold": f"{alert.threshold:g}"}
    details = {"alert": alert.pk, "channel": alert.channel, "to": alert.recipient, **limit}
    audit.record(action, by, alert.project, alert.on, **details)


def _differ(one: Alert, other: Alert, names: tuple[str, ...]) -> bool:
    return any(getattr(one, name) != getattr(other, name) for name in names)


def _with(alert: Alert, fields: Record) -> Alert:
    """A copy with these fields, whose condition is valid. Another condition starts with no settings."""
    changed = copy.copy(alert)
    blank = dict.fromkeys(SETTINGS) if fields.get("on", alert.on) != alert.on else {}
    for name, value in (blank | fields).items():
        setattr(changed, name, value)
    changed.score = changed.score or ""
    changed.paused = (alert.paused or Pause.BY_HAND) if changed.paused else ""
    for name, default in CONDITIONS[changed.on].takes.items():
        setattr(changed, name, getattr(changed, name) or default)
    if flaws := dict(_flaws_in_condition(changed)):
        raise ValidationError(flaws)
    return changed


def _flaws_in_condition(alert: Alert) -> Iterator[tuple[str, str]]:
    condition = CONDITIONS[alert.on]
    for name in SETTINGS:
        is_given = getattr(alert, name) not in (None, "")
        if name in condition.needs and not is_given:
            yield name, _("This kind of alert needs it.")
        elif is_given and name not in condition.settings:
            yield name, _("This kind of alert has no use for it.")
    if alert.on in SCORES and alert.minimum and not alert.window_minutes:
        yield "minimum", _("This is for a mean, so give a window too.")
    if alert.threshold is None:
        return
    if not abs(alert.threshold) <= LARGEST_NUMBER:
        yield "threshold", _("Give a number between -1e15 and 1e15.")
    elif alert.on in RATES and not 0 <= alert.threshold < 1:
        yield "threshold", _("Give a share from 0 to less than 1, such as 0.2 for 20 in 100.")
    elif alert.on in COSTS and alert.threshold < 0:
        yield "threshold", _("A cost cannot be less than 0.")


def _check_destination(alert: Alert) -> None:
    if flaw := (_flaw_in_recipients if alert.channel == Channel.EMAIL else _flaw_in_url)(alert.target):
        raise ValidationError({"target": flaw})


def _flaw_in_recipients(target: str) -> str:
    if not mail.is_set_up():
        return _("This server sends no mail. Set RUNREEL_EMAIL_URL first.")
    recipients = target.split(",")
    try:
        for recipient in recipients:
            validate_email(recipient.strip(" "))
    except ValidationError:
        return _("Give e-mail addresses, with commas between them.")
    return _("Give at most %d addresses.") % _MOST_RECIPIENTS if len(recipients) > _MOST_RECIPIENTS else ""


def _flaw_in_url(target: str) -> str:
    if not (url := parse_url(target)):
        return _("Give a whole URL that begins with https:// or http://.")
    try:
        # A name may be unknown only for now. It is checked again for each attempt.
        with suppress(socket.gaierror):
            addresses_of(url)
    except PrivateAddress:
        return _(
            "This is a private, loopback or link-local address, which needs RUNREEL_ALERT_ALLOW_PRIVATE=true "
            "on the server."
        )
    return ""
