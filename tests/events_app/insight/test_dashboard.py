import re
from datetime import date, datetime, timedelta
from html import unescape
from zoneinfo import ZoneInfo

import pytest

from events_app.insight import review
from runreel.schema.timestamps import DAY_MS, now_ms
from sessions_app import periods
from sessions_app.periods import epoch_ms, midnight
from tests.people import chat, tool

STOP = {"type": "statusUpdate", "agentStatus": "stopped"}


def record_at(person, time, *events, session=None):
    person.record(*(event | {"timestamp": time} for event in events), session=session or f"at-{time}")


def settle():
    while review.catch_up(everything=True):
        pass


def failure(name="Bash"):
    return tool("error", None, name, durationMs=100)


@pytest.mark.parametrize(
    ("zone", "today"),
    [
        ("UTC", "2026-03-10"),
        ("Asia/Kathmandu", "2026-03-10"),
        ("America/St_Johns", "2026-03-10"),
        ("Australia/Lord_Howe", "2026-04-07"),
        # Its period begins on a day with no midnight.
        ("America/Santiago", "2026-09-12"),
    ],
)
def test_days_begin_at_the_zones_own_midnight(creator, monkeypatch, zone, today):
    monkeypatch.setattr(periods, "now_ms", lambda: epoch_ms(datetime.fromisoformat(f"{today}T12:00Z")))
    dates = [date.fromisoformat(today) + timedelta(days=days) for days in range(-6, 2)]
    times = [epoch_ms(midnight(day, ZoneInfo(zone))) - early for day in dates for early in (0, 1)]
    creator.record(*(failure() | {"sessionId": str(time), "timestamp": time} for time in times))
    settle()
    report = creator.read("/api/stats", days=7, tz=zone)
    assert [(day["date"], day["sessions"]) for day in report["days"]] == [(str(day), 2) for day in dates[:7]]
    [bash] = report["tools"]
    assert [bash[name] for name in ("calls", "failures", "callsThisWeek", "callsWeekBefore")] == [14, 14, 14, 1]


def test_the_page_takes_the_browsers_zone_and_the_api_only_a_named_one(creator, settings):
    creator.record(chat("go"))
    settings.TIME_ZONE = "Asia/Tokyo"
    assert "in Asia/Tokyo time" in creator.browser.get("/admin/").text
    creator.browser.cookies["runreel_zone"] = "Asia/Calcutta"
    assert "in Asia/Calcutta time" in creator.browser.get("/admin/").text
    assert creator.browser.get("/api/stats").json()["timeZone"] == "UTC"
    for name in ("Mars/Olympus", "../x", "Asia", "x" * 300):
        assert creator.get("/api/stats", {"tz": name}).status_code == 400
    assert "Mars is not known" in creator.browser.get("/admin/?tz=Mars").text


@pytest.mark.slow
def test_each_count_opens_just_what_it_counts(creator):
    now = now_ms()
    record_at(creator, now - 40 * DAY_MS, *[failure()] * 10, STOP, session="long")
    record_at(creator, now - 9 * DAY_MS, failure(), session="long")
    record_at(creator, now - 2 * DAY_MS, failure(), failure("bash"), failure("terminal"), failure(""), STOP)
    record_at(creator, now, failure(), {"type": "statusUpdate", "agentStatus": "error"}, session="failed")
    unpriced = {"type": "llmCall", "model": "home-made", "usage": {"inputTokens": 5}}
    record_at(creator, now, unpriced, STOP, session="unpriced")
    creator.record(*(chat("go", sessionId=f"live-{number}") for number in range(11)))
    settle()
    page = creator.browser.get("/admin/?tz=Asia/Kolkata").text

    def opened(link):
        reply = creator.browser.get(unescape(link))
        return reply.text.count('class="rr-hit"') if "/search/" in link else reply.context["cl"].result_count

    top, tools = page.split('id="tools"')
    counts = re.findall(r'class="rr-figure[^"]*" href="([^"]+)">(\d+)<', top)[:3]
    assert [count for _, count in counts] == ["14", "1", "5"]
    counts += dict.fromkeys(re.findall(r'class="rr-figure[^"]*" href="([^"]+)">(\d+)<', tools))
    for pattern in (r"6 of (11)", r"(2) sessions", r"(1) model call is unpriced"):
        counts += [re.search(rf'href="([^"]+)">{pattern}', page).groups()]
    counts += re.findall(r'href="([^"]+)" tabindex="-1" title="[\d-]+: (\d+)"', page)
    assert len(counts) > 15
    assert [opened(link) for link, _ in counts] == [int(count) for _, count in counts]
    assert ">partial<" in page


@pytest.mark.parametrize("period", ["soon", "2026-01-02T00:00Z/2026-01-01T00:00Z", "2026-01-01/2026-01-02"])
@pytest.mark.slow
def test_a_period_that_is_none_is_refused(creator, period):
    creator.record(failure())
    assert creator.get("/api/search", {"during": period}).status_code == 400
    assert "Give a start and a later end" in creator.browser.get("/admin/sessions_app/session/", {"began": period}).text


def test_what_a_day_opens_says_so_and_is_dated_on_that_day(creator):
    record_at(creator, epoch_ms(datetime.fromisoformat("2026-03-01T20:00Z")), failure())
    creator.browser.cookies["runreel_zone"] = "Asia/Kolkata"
    query = {"began": "2026-03-02T00:00+05:30/2026-03-03T00:00+05:30", "failed": "true"}
    for page, dated in (("", "ran 2026-03-02"), ("search/", "2026-03-02 01:30")):
        text = creator.browser.get(f"/admin/sessions_app/session/{page}", query).text
        assert dated in text
        assert "Run began: 2026-03-02 ✕" in text
