"""What alerts listen to."""

from django.contrib.auth.models import User
from django.db.models.signals import m2m_changed, post_delete, post_save, pre_save

from events_app.alerts import managing, news, runs
from events_app.insight import review
from events_app.insight.failures import grouping
from sessions_app import sessions
from sessions_app.models import Membership


def connect() -> None:
    review.reviewed.connect(runs.look_at)
    grouping.appeared.connect(runs.note_group)
    sessions.merged.connect(news.follow_merge)
    for signal in (pre_save, post_save, post_delete):
        signal.connect(managing.pause_those_of_former_owners, sender=User)
    for signal in (pre_save, post_save, post_delete, m2m_changed):
        signal.connect(managing.pause_those_of_former_owners, sender=Membership)
