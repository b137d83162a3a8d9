from tests.people import chat, chunk, digest_of


def test_a_string_does_not_show_while_it_streams(creator):
    creator.record(chunk("Hi Ingrid Halvorse"))
    link = creator.share(hiddenStrings=["Ingrid Halvorsen"])
    assert [event["content"] for event in link.get("replay").json()["events"]] == ["Hi [REDACTED:hidden]"]


def test_a_file_that_cannot_be_masked_is_withheld_if_it_holds_a_hidden_string(creator):
    creator.record(chat("Hello"))
    refs = [creator.upload(b"%PDF\0\xff " + words, "application/pdf") for words in (b"BLUE HERON", b"Grey heron")]
    creator.record(*({"type": "file", "url": ref} for ref in refs))
    link = creator.share(hiddenStrings=["Blue Heron"])
    assert [link.get(f"blobs/{digest_of(ref)}").status_code for ref in refs] == [404, 200]
    assert b"".join(link.get("export", format="zip")).count(b"blobs/") == 2
