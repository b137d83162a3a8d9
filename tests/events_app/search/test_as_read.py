"""Search, Find and the gallery agree on what a session says."""

import random

import pytest
from django.db import connection
from django.test import Client

from events_app.db import word_index
from events_app.models import Event, IndexedPassage
from events_app.search import documents, index
from sharing_app import gallery
from tests.people import chat, chunk, tool

LONG = "filler " * 6000


def delta(text):
    return {"type": "chatDelta", "targetEventId": "m", "delta": {"content": text}}


def settle():
    while index.catch_up() | gallery.catch_up():
        pass


def searched(person, query):
    return [hit["seq"] for hit in person.read("/api/search", q=query)["results"]]


CASES = {
    "two chunks": ([chunk("Error: ENOSPC: no space"), chunk(" left on device")], "no space left on device"),
    "a word in two": ([chunk("Segmenta"), chunk("tion fault")], "segmentation"),
    "a colour code in two": ([chunk("Seg\x1b[3"), chunk("1mfault")], "segfault"),
    "a streamed message": (list(map(delta, ["The ans", "wer is", " forty", "-two"])), "answer is forty-two"),
    "curly quotes in the text": ([chat("I can’t open “main.py”")], "can't open"),
    "curly quotes in the query": ([chat("I can't open it")], "can’t open"),
    "a doubled space in the text": ([chat("two  spaces\nhere")], "two spaces here"),
    "a doubled space in the query": ([chat("two spaces")], "two  spaces"),
    "a number": ([tool("error", name="fetch", result={"code": 429})], "429"),
    "a number in a string of JSON": ([tool("error", name="fetch", result='{"a": "\\n", "code": 429}')], "429"),
    "another case": ([chat("ОШИБКА in ÜBERSICHT")], "ошибка in übersicht"),
    "an accent typed apart": ([chat("re\u0301sume\u0301")], "RÉSUMÉ"),
    "a rubbed-out letter": ([tool("success", result="compilx\bed")], "compiled"),
    "the end of a long message": ([chat(f"{LONG} zeppelin")], "zeppelin"),
    "the end of a long chunk": ([chunk(f"{LONG} zeppe"), chunk("lin")], "zeppelin"),
}


@pytest.mark.parametrize("is_live", [False, True], ids=["at once", "indexed between events"])
@pytest.mark.parametrize("case", CASES)
def test_every_search_finds_what_a_reader_sees(creator, case, is_live):
    events, query = CASES[case]
    creator.record(chat("The task"))
    link = creator.share(mode="public")
    for event in events:
        creator.record(event)
        if is_live:
            settle()
    settle()
    last = [1 + len(events)]

    assert creator.read("/api/session/run/player/find", q=query) == link.get("player/find", q=query).json() == last
    assert searched(creator, query) == searched(creator, f"“{query}”") == last
    assert "<mark>" in Client().get("/explore", {"q": f'"{query}"'}).text
    assert searched(creator, f'"{query} not"') == link.get("player/find", q=f"{query} not").json() == []


def test_words_far_apart_in_a_stream_are_found_together(creator):
    for text in ("alpha\n", *["filler line\n" * 50] * 10, "omega\n"):
        creator.record(chunk(text))
        settle()
    assert searched(creator, "alpha omega") == [12]


def test_the_gallery_takes_words_from_the_title_and_several_messages(creator):
    creator.record(chat("Plan the launch"), chat("Rockets are ready", "assistant"), chat("Fuel is low", "assistant"))
    creator.send("PATCH", "/api/session/run", {"title": "ÉTÉ"})
    link = creator.share(mode="public")
    settle()
    assert link.session in Client().get("/explore", {"q": "été rockets fuel"}).text
    assert link.session not in Client().get("/explore", {"q": "rockets oxygen"}).text


@pytest.mark.parametrize("seed", range(4))
def test_any_cut_of_a_stream_is_found_whole_and_leaves_the_index_empty(creator, monkeypatch, seed):
    monkeypatch.setattr(documents, "_STRETCH_CHUNKS", 40)
    monkeypatch.setattr(index, "_EVENTS_A_ROUND", 70)
    chooser = random.Random(seed)
    words = [f"word{number}x" for number in range(300)]
    text = " ".join(words)
    cuts = sorted(chooser.sample(range(1, len(text)), 250))
    chunks = [chunk(text[start:end]) for start, end in zip([0, *cuts], [*cuts, len(text)], strict=True)]
    while chunks:
        count = chooser.randint(1, 90)
        creator.record(*chunks[:count], chat(f"{LONG} aside" if chooser.random() < 0.3 else "aside"))
        chunks = chunks[count:]
        settle()

    for at in chooser.sample(range(298), 12):
        phrase = " ".join(words[at : at + 3])
        assert searched(creator, f'"{phrase}"') == creator.read("/api/session/run/player/find", q=phrase) != []

    while index.remove_some(Event.objects.first().session):
        pass
    assert not IndexedPassage.objects.exists()
    assert not word_index.matching(Event.objects.all(), ["w"], ["w"]).exists()
    with connection.cursor() as cursor:
        if connection.vendor == "sqlite":
            cursor.execute("CREATE VIRTUAL TABLE temp.left_over USING fts5vocab(main, event_words, row)")
        cursor.execute(f"SELECT count(*) FROM {'left_over' if connection.vendor == 'sqlite' else 'event_words'}")
        assert cursor.fetchone() == (0,)
