import json

import pytest
from django.apps import apps
from django.core.files.storage import default_storage

from events_app.db import word_index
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
