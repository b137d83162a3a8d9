import threading

import pytest

from sessions_app.cancellation import Abandoned, stopping_on
from sessions_app.models import Session


def test_a_read_stops_at_its_next_query_once_its_client_has_left(db):
    has_left, counts = threading.Event(), []
    with pytest.raises(Abandoned), stopping_on(has_left):
        for _ in range(3):
            counts.append(Session.objects.count())
            has_left.set()
    assert (counts, Session.objects.count()) == ([0], 0)
