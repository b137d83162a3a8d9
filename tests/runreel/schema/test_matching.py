import pytest
from hypothesis import given
from hypothesis import strategies as st

from runreel.redaction import Policy, redactor_for
from runreel.schema.ansi import on_screen
from runreel.schema.matching import Text, fold

MASK = "[REDACTED:hidden]"
AWKWARD = st.lists(
    st.sampled_from([*"aAb é’'ßİ\n\r\b\0*_%\\北가", "e\u0301", "\u200b", "  ", "\x1b[31m", "\x1b[K", "\x1b[2D", "%41"])
).map("".join)


def hide(phrase, text):
    return redactor_for(Policy(phrases=(phrase,), builtin=False)).value(text)


@pytest.mark.parametrize(
    ("phrase", "written"),
    [
        ("Acme", "ACME"),
        ("Acme", "Ａｃｍｅ"),
        ("Acme", "Ac\u200bme"),
        ("Acme", "Ac\x1b[1;31mme"),
        ("Acme", "Acx\bme"),
        ("Acme", "Ac**me"),
        ("Acme Corp", "acme \n\t corp"),
        ("Acme Corp", "Acme\u00a0Corp"),
        ("Acme Corp", "Acme\x1b[1CCorp"),
        ("Acme Corp", "ACME%20corp"),
        ("Acme Corp", "acme+corp"),
        ("Acme Corp", "Acme\\nCorp"),
        ("Acme Corp", "Acme** `Corp"),
        ("Acme Corp", "Acme\n> > Corp"),
        ("Acme Corp", "Acme](https://example.com/a) Corp"),
        ("Acme Corp", "Acme~~ ~~Corp"),
        ("7731904", "7,731,904"),
        ("7,731,904", "7\u202f731\u202f904"),
        ("O'Neil & Co", "o’neil &amp; co"),
        ("Müller", "MU\u0308LLER"),
        ("Müller", "M\\u00dcLLER"),
        ("Straße", "STRASSE"),
        ("istanbul", "İSTANBUL"),
        ("Σίσυφος", "ΣΊΣΥΦΟΣ"),
        ("a-b c", "A–B C"),
    ],
)
def test_a_phrase_is_hidden_however_it_is_written(phrase, written):
    assert hide(phrase, f"北京 before {written} after") == f"北京 before {MASK} after"


@pytest.mark.parametrize(("phrase", "text"), [("Acme", "Ac me"), ("Muller", "Müller"), ("가", "각"), ("hidden", MASK)])
def test_other_text_is_left(phrase, text):
    assert hide(phrase, text) == text


@pytest.mark.parametrize(
    ("chunks", "shown"),
    [
        (["Hi Ing"], "Hi Ing"),
        (["Hi Ing", "RID "], f"Hi {MASK}"),
        (["é \x1b[1mIngrid\x1b[0m Halvorse"], f"é \x1b[1m{MASK}"),
        (["Ingrid Berg and Ingrid H"], f"Ingrid Berg and {MASK}"),
        (["Hi Ingrid ", "Berg"], "Hi Ingrid Berg"),
    ],
)
def test_a_phrase_that_is_still_being_streamed_is_hidden_early(chunks, shown):
    redactor = redactor_for(Policy(phrases=("Ingrid Halvorsen",), builtin=False))
    assert "".join(redactor.chunks(chunks, may_go_on=True)) == shown
    assert redactor.chunks(chunks) == chunks


def test_a_phrase_is_hidden_in_numbers_names_and_control_codes():
    assert hide("48151623", {"pin": 48151623, "n": [1.48151623, 7, True]}) == {"pin": MASK, "n": [f"1.{MASK}", 7, True]}
    assert hide("acme", {"ACME": "\x1b]8;;https://acme.test\x07x"}) == {MASK: f"\x1b]8;;https://{MASK}.test\x07x"}


@pytest.mark.parametrize(
    ("written", "shown"),
    [
        ("10%\r55%\r100%\r\ndone", "100%\ndone"),
        ("downloading\r\x1b[Kdone", "done"),
        ("abcdef\rXY", "XYcdef"),
        ("tpyo\b\b\bypo", "typo"),
        ("one\x1b[2K\x1b[1Gtwo", "two"),
        ("a\x1b[999999Cb\x1b[2;1Hc", "a b c"),
    ],
)
def test_control_codes_are_applied(written, shown):
    assert on_screen(written) == shown


@given(AWKWARD)
def test_folding_twice_changes_nothing(text):
    assert fold(fold(text)) == fold(text)


@given(AWKWARD, st.sampled_from(["ab", "a b", "é'", "ss", "aa", "北가"]))
def test_what_is_found_has_a_place_and_is_gone_once_hidden(text, phrase):
    phrase = fold(phrase)
    places = list(Text(text).places_of(phrase))
    assert bool(places) == Text(text).holds(phrase)
    assert all(0 <= start < end <= len(text) for start, end in places)
    assert not Text(hide(phrase, text).replace(MASK, "#")).holds(phrase)
