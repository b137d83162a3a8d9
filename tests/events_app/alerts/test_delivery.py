"""Signing, retries, storms, several senders, and what becomes of recorded text."""

import re

import pytest
from django.core import serializers
from django.utils import timezone
from standardwebhooks import Webhook, WebhookVerificationError

from events_app.alerts import outbox
from events_app.alerts.sender import Sender
from events_app.models.alerts import Alert, Delivery, Notice
from sessions_app import retention
from sessions_app.models import Project
from tests.events_app.alerts.receiver import deliver, make_alert, notice, status
from tests.mailbox import Mailbox
from tests.people import chat, tool
from tests.running import eventually

HOSTILE = "<!channel> <@U1> <https://evil.example|here> *bold* & \x1b[31m\u202e\r\nBcc: spy@example.com\r\n\r\n.\r\n<b>"


def test_a_webhook_is_signed_and_tried_again_with_the_same_id(creator, alert_on, receiver, pass_time):
    alert = alert_on()
    receiver.statuses = [500, 307]
    creator.record(chat("修复 the build"), status("error"))
    for seconds, count in ((0, 1), (0, 1), (5, 2), (20, 3), (100_000, 3)):
        pass_time(seconds=seconds)
        deliver()
        assert len(receiver.at("/run_failed")) == len(receiver.got) == count
    assert len({(each.headers["webhook-id"], each.body) for each in receiver.got}) == 1
    for each in receiver.got:
        assert Webhook(alert["secret"]).verify(each.body, each.headers)["data"]["items"][0]["title"] == "修复 the build"
    with pytest.raises(WebhookVerificationError):
        Webhook(alert_on()["secret"]).verify(each.body, each.headers)
    [logged] = creator.read(f"/api/alerts/{alert['id']}/deliveries")["deliveries"]
    assert (logged["state"], logged["messageId"]) == ("delivered", each.headers["webhook-id"])
    assert [attempt["result"] for attempt in logged["attempts"]] == ["refused", "redirected", "accepted"]


@pytest.mark.slow
def test_it_gives_up_in_the_end_and_pauses_for_a_receiver_that_is_gone(creator, alert_on, receiver, pass_time):
    alert_on()
    receiver.statuses = [503] * 9 + [410]
    creator.record(status("error"))
    for _ in range(10):
        deliver()
        pass_time(hours=16)
    assert (len(receiver.got), Delivery.objects.get().state) == (9, "failed")
    creator.record(status("error", timestamp=int(timezone.now().timestamp() * 1000)), session="next")
    deliver()
    assert Alert.objects.get().paused == "gone"
    pass_time(days=31)
    outbox.tidy()
    assert not (Delivery.objects.exists() or Notice.objects.exists())


def test_a_storm_is_one_message_after_the_first_and_none_is_lost(creator, alert_on, receiver, pass_time):
    alert_on()
    runs = []
    for wave in (1, 8, 8, 8):
        runs += [creator.record(status("error"), session=f"run {len(runs) + n}") for n in range(wave)]
        deliver()
        assert len(receiver.got) == 1
    pass_time(seconds=9)
    deliver()
    assert [each.json["data"]["summary"] for each in receiver.got] == ["[ours] A run failed", "[ours] 24 runs failed"]
    assert sorted(item["sessionId"] for item in receiver.items("/run_failed")) == sorted(runs)


@pytest.mark.slow
def test_a_storm_that_never_calms_gets_a_few_messages(creator, alert_on, pass_time):
    alert = Alert.objects.get(pk=alert_on()["id"])
    for _ in range(60):
        Notice.objects.create(alert=alert, on=alert.on, time=0, created_at=timezone.now())
        outbox.bundle()
        pass_time(seconds=10)
    assert 4 <= Delivery.objects.count() <= 7
    pass_time(minutes=5)
    outbox.bundle()
    assert sum(Delivery.objects.values_list("count", flat=True)) == 60


def test_a_slow_receiver_holds_up_no_other_and_only_a_dead_sender_is_replaced(creator, alert_on, receiver, pass_time):
    alert_on(path="slow"), alert_on(path="quick")
    creator.record(status("error"))
    notice()
    first = Sender()
    eventually(lambda: first.step() or (Delivery.objects.filter(state="delivered") and receiver.at("/slow")))
    for _ in range(3):
        pass_time(seconds=10)
        first.step()
        assert outbox.claim() is None
    pass_time(seconds=outbox.LEASE.seconds + 1)
    taken_over = outbox.claim()
    assert taken_over.message_id == receiver.at("/slow")[0].headers["webhook-id"]
    # The first has lost it, and has no more say.
    receiver.release.set()
    deliver(first)
    assert Delivery.objects.get(pk=taken_over.pk).attempts == []


def test_recorded_text_stays_text_in_slack_and_mail(creator, receiver, settings):
    with Mailbox() as mailbox:
        settings.EMAIL_BACKEND = "django.core.mail.backends.smtp.EmailBackend"
        settings.EMAIL_HOST, settings.EMAIL_PORT = "127.0.0.1", mailbox.port
        make_alert(creator, slack=receiver.url)
        make_alert(creator, email=["one@example.com", "two@example.com"])
        creator.record(
            chat(HOSTILE), tool("error", name=HOSTILE, errorMsg="&" * 5000), status("error", errorMsg=HOSTILE)
        )
        for number in range(11):
            creator.record(chat("&" * 500), status("error", errorMsg="&" * 5000), session=f"run {number}")
        deliver()

    slack = receiver.got[0].json
    texts = [text for block in slack["blocks"] for text in block.get("elements") or [block["text"]]]
    plain = [text["text"] for text in texts if text["type"] == "plain_text"]
    links = [text["text"] for text in texts if text["type"] != "plain_text"]
    assert "&lt;!channel&gt; &lt;@U1&gt;" in plain[1]
    assert not re.search("[<>\x1b\r\u202e]", "".join([*plain, slack["text"]]))
    assert all(re.fullmatch(r"<http://runreel.example.com/[\w/?=-]+\|(Open the step|And 2 more)>", x) for x in links)
    assert (len(links), max(map(len, plain)) <= 3000, "evil" in slack["text"]) == (11, True, False)

    [mail] = mailbox.mails
    assert (mail["Subject"], mail["To"]) == ("[ours] 12 runs failed", "one@example.com, two@example.com")
    assert mail.get_content_type() == "text/plain" and "spy" not in str(mail.items())
    recorded = [line for line in mail.get_content().splitlines() if "spy" in line or "channel" in line]
    assert len(recorded) == 2 and all(line.startswith("> ") and line.isprintable() for line in recorded)


@pytest.mark.parametrize("way", ["scrub", "delete", "retention"])
def test_what_is_removed_leaves_the_log_and_is_not_sent_again(way, creator, alert_on, receiver, pass_time, committed):
    alert_on()
    receiver.statuses = [500]
    creator.record(chat("About Orchid"), tool("error", errorMsg="Orchid fell"), status("error"), session="Orchid")
    deliver()
    page = Delivery.objects.get().get_absolute_url()
    assert "Orchid fell" in creator.browser.get(page).text
    assert "Orchid" not in serializers.serialize("json", [*Delivery.objects.all(), *Notice.objects.all()])
    pass_time(days=2)
    with committed():
        if way == "retention":
            Project.objects.update(retention_days=1)
            retention.prune()
        else:
            method, route = ("POST", "/scrub") if way == "scrub" else ("DELETE", "")
            creator.send(method, f"/api/session/Orchid{route}", {"text": "Orchid"})
    deliver()
    shown = creator.browser.get(page)
    assert (shown.status_code, receiver.got[1].json["data"]["count"]) == (200, 1)
    assert "Orchid" not in shown.text + receiver.got[1].body.decode()


@pytest.mark.slow
def test_real_servers_send_once_and_go_on_after_a_kill(own_server, receiver):
    first = own_server(RUNREEL_ALERT_ALLOW_PRIVATE="true").start()
    second = own_server(**first.environment).start()
    with first.client(first.new_key()) as api:
        secret = api.post("/api/alerts", json={"on": "run_failed", "webhook": receiver.url}).json()["secret"]
        receiver.statuses = [500]
        api.post("/api/events", json=[status("error", sessionId=f"run {number}") for number in range(20)])
    eventually(lambda: first.sql("SELECT count(*) FROM events_app_delivery WHERE CAST(attempts AS text) <> '[]'"))
    first.kill(), second.kill()
    first.start()
    delivered = "SELECT coalesce(sum(count), 0) FROM events_app_delivery WHERE state = 'delivered'"
    eventually(lambda: first.sql(delivered) == 20, 60)
    refused, *accepted = receiver.got
    names = [
        item["externalId"] for x in accepted for item in Webhook(secret).verify(x.body, x.headers)["data"]["items"]
    ]
    assert len(names) == len(set(names)) == 20
    assert refused.headers["webhook-id"] in [each.headers["webhook-id"] for each in accepted]
    assert "Traceback" not in first.output + second.output
