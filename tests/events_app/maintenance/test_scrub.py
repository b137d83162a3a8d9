import json
import re

import pytest
from django.apps import apps
from django.core.files.storage import default_storage

from events_app.db import word_index
from events_app.maintenance import leftovers
from events_app.models import Blob, Event
from events_app.search import index
from events_app.storage import blobs
from tests.people import chat, chunk, data_uri, digest_of, tool
from tests.runreel.redaction.made_up_secrets import token

TEXT = "zanzibarquokka"
FILLER = "filler " * 5000


def scrub(person, committed):
    with committed():
        return person.send("POST", "/api/session/run/scrub", {"text": TEXT}).json()["changed"]


def everything_stored():
    rows = [list(model.objects.values()) for model in apps.get_models()]
    return json.dumps(rows, default=str) + "".join(blobs.read(blob.pk).decode() for blob in Blob.objects.all())


def test_a_scrubbed_string_is_gone_from_every_table_and_file(creator, committed):
    creator.send("POST", "/api/sessions", {"sessionId": "run", "tags": [TEXT], "metadata": {TEXT: TEXT}})
    ref = creator.upload(f"notes on {TEXT}", "text/plain")
    creator.record(
        chat(f"about {TEXT}", id=TEXT),
        tool("success", name=TEXT, result=FILLER + TEXT, arguments={TEXT: 1}),
        {"type": "llmCall", "model": TEXT, "messages": [TEXT, FILLER + TEXT]},
        {"type": "canvas", "shapes": {"a": {"fileName": TEXT}}},
        {"type": "file", "url": ref},
    )
    creator.add_link(label=TEXT, hiddenStrings=[TEXT, f"the {TEXT} deal"])
    index.catch_up()

    assert scrub(creator, committed) > 5

    assert TEXT not in everything_stored()
    assert not default_storage.exists(blobs.path_of(digest_of(ref)))
    index.catch_up()
    assert [word_index.matching(Event.objects.all(), [word], []).count() for word in (TEXT, "about")] == [0, 1]
    events = creator.events(whole=True)
    assert events[1]["result"] == events[2]["messages"][1] == FILLER + "[REDACTED:hidden]"
    assert (
        creator.get(f"/api/session/run/blobs/{digest_of(events[4]['url'])}").getvalue() == b"notes on [REDACTED:hidden]"
    )


def test_neither_half_of_a_split_string_is_left(creator, committed):
    creator.record(
        chunk("a zanzibar"), chunk("quokka b"), chunk(FILLER + "zanzibar", "long"), chunk("quokka " + FILLER, "long")
    )
    old = list(Blob.objects.values_list("pk", flat=True))

    assert scrub(creator, committed) == 4

    assert "zanzibar" not in everything_stored()
    assert "quokka" not in everything_stored()
    assert [default_storage.exists(blobs.path_of(digest)) for digest in old] == [False, False]
    contents = [event["content"] for event in creator.events(whole=True)]
    assert contents == ["a [REDACTED:hidden]", " b", FILLER + "[REDACTED:hidden]", " " + FILLER]


def test_sending_the_event_again_does_not_bring_the_string_back(creator, committed):
    event = chat(TEXT, id="m", attachments=[{"url": data_uri(TEXT.encode(), "text/plain")}])
    creator.record(event)
    path = blobs.path_of(Blob.objects.get().pk)
    scrub(creator, committed)
    creator.record(event)
    assert not default_storage.exists(path)
    assert [event["content"] for event in creator.events()] == ["[REDACTED:hidden]"]


@pytest.mark.parametrize("field", ["content", "thought"])
def test_a_streamed_message_is_masked_and_scrubbed_as_one_text(creator, committed, field):
    for part in ("key " + token()[:12], token()[12:] + " zanzibar", "quokka"):
        creator.record({"type": "chatDelta", "targetEventId": "m", "delta": {field: part}})
    scrub(creator, committed)
    assert (
        "".join(event["delta"][field] for event in creator.events()) == "key [REDACTED:github-token] [REDACTED:hidden]"
    )


def scrub_reply(person, committed, text):
    with committed():
        return person.send("POST", "/api/session/run/scrub", {"text": text}).json()


def test_a_string_is_scrubbed_as_a_number_and_in_any_spelling(creator, committed):
    call = {"type": "llmCall", "messages": [{"pin": 48151623}]}
    creator.record(tool("success", result={"pin": 48151623, "text": "4815\x1b[0m1623"}), call, chat("ACME  Corp"))

    replies = [scrub_reply(creator, committed, text) for text in ("48151623", "acme corp")]

    assert [(reply["changed"], reply["remaining"]) for reply in replies] == [(2, []), (1, [])]
    said = [[each.get(name) for name in ("result", "messages", "content")] for each in creator.events()]
    assert not re.search("4815|1623|ACME", json.dumps(said))
    assert "ACME" not in everything_stored()


def test_a_string_streamed_over_pages_leaves_no_part(creator, committed, monkeypatch):
    monkeypatch.setattr(leftovers, "_EVENTS_A_PAGE", 5)
    creator.record(*(chunk(letter) for letter in f"<{TEXT.upper()}>"))
    assert scrub_reply(creator, committed, TEXT)["remaining"] == []
    assert "".join(event["content"] for event in creator.events()) == "<[REDACTED:hidden]>"


def test_a_scrub_says_what_it_could_not_remove(creator, committed):
    creator.record(tool("success", durationMs=48151623))
    binary, lost = creator.upload(b"\0 48151623", "application/zip"), creator.upload(b"notes", "text/plain")
    default_storage.delete(blobs.path_of(digest_of(lost)))

    reply = scrub_reply(creator, committed, "48151623")

    places = {left["place"] for left in reply["remaining"]}
    assert (places, reply["unreadFiles"]) == ({"event 1", f"file {digest_of(binary)}", f"file {digest_of(lost)}"}, 1)
    page = creator.browser.post("/admin/sessions_app/session/run/scrub/", {"text": "48151623"})
    assert "not gone everywhere" in page.text


@pytest.mark.parametrize("word", ["Content", "USER", "error", "terminal", "delta"])
def test_a_word_of_the_event_format_is_scrubbed_from_text_alone(creator, committed, word):
    creator.record(chat(f"<{word}>"), tool("error"), {"type": "chatDelta", "delta": {"content": "x"}})

    assert scrub_reply(creator, committed, word)["remaining"] != []

    message, step, streamed = creator.events()
    assert (message["sender"], message["content"]) == ("user", "<[REDACTED:hidden]>")
    assert (step["tool"], step["status"], streamed["delta"]) == ("terminal", "error", {"content": "x"})


def test_a_session_is_closed_to_readers_while_it_is_scrubbed(creator, committed, monkeypatch):
    creator.record(chat(TEXT))
    link, seen = creator.share(), []

    def look(search):
        seen.extend(each.status_code for each in (creator.get("/api/session/run/replay"), link.get("replay")))
        seen.extend(each.status_code for each in (creator.browser.get("/session/run"), link.page()))
        seen.append(creator.send("POST", "/api/session/run/scrub", {"text": "another"}).status_code)
        creator.record(chat("Recording goes on"))

    monkeypatch.setattr(leftovers.Search, "run", look)
    scrub(creator, committed)

    assert seen == [503, 503, 503, 503, 409]
    assert len(link.get("replay").json()["events"]) == 2


def test_after_a_crash_links_stay_closed_until_it_is_scrubbed_again(creator, committed, monkeypatch):
    creator.record(chat(TEXT))
    link = creator.share(mode="public")
    with monkeypatch.context() as patch, pytest.raises(ZeroDivisionError):
        patch.setattr(leftovers, "stored_page", lambda *_, **__: 1 / 0)
        scrub(creator, committed)

    assert (link.get("replay").status_code, link.page().status_code) == (404, 404)
    assert link.session not in creator.get("/explore").text
    assert creator.read("/api/session/run")["scrub"] == "interrupted"
    assert "Scrub it again" in creator.browser.get("/session/run").text

    scrub(creator, committed)
    assert (link.get("replay").status_code, creator.read("/api/session/run")["scrub"]) == (200, None)
