import random
from collections import Counter
from itertools import pairwise

import pytest

from runreel.redaction import Policy, masks_in, redactor_for
from tests.runreel.redaction import made_up_secrets as made_up

KEY = made_up.token()
MASK = "[REDACTED:github-token]"
BEFORE, AFTER = "$ cat 配置\r\n", "\r\n$ echo done\r\n"


def stream(chunks, redactor=None):
    """The chunks as stored. On the way, checks that the states and the counts agree with them."""
    redactor = redactor or redactor_for()
    stored, state, found = [], "", Counter()
    for chunk in chunks:
        masked, state = redactor.chunk(chunk, state, found)
        stored.append(masked)
        assert "".join(stored).endswith(state.partition("|")[2])
        assert len(state) < 300
    assert found == masks_in("".join(stored)) - masks_in("".join(chunks))
    return stored


def ways_to_split(text, rng):
    yield list(text)
    for offset in range(1, len(text)):
        yield [text[:offset], text[offset:]]
    for _ in range(10):
        offsets = sorted(rng.choices(range(len(text)), k=len(text) // 4))
        yield [text[start:end] for start, end in pairwise([0, *offsets, len(text)])]


def assert_never_gets_through(secret, rng, redactor=None):
    for chunks in ways_to_split(BEFORE + secret.text + AFTER, rng):
        output = "".join(stream(chunks, redactor))
        assert made_up.share_let_through(secret, output, BEFORE, AFTER) < 0.5, chunks
        assert output.startswith(BEFORE), chunks
        assert output.endswith(AFTER), chunks


@pytest.mark.parametrize(("kind", "template"), made_up.TOKENS + made_up.IN_CONTEXT)
def test_a_secret_split_anywhere_does_not_get_through(kind, template):
    rng = random.Random(template)
    assert_never_gets_through(made_up.make(kind, template, rng), rng)


@pytest.mark.parametrize("newline", ["\n", "\r\n", "\\n", "\r\n-"])
def test_a_private_key_split_anywhere_does_not_get_through(newline):
    rng = random.Random(1)
    key = made_up.private_key(rng, newline=newline)
    assert_never_gets_through(key, rng)
    for chunks in ways_to_split(key.text, rng):
        assert made_up.share_let_through(key, "".join(stream(chunks)).split("---END")[0].rstrip("-")) < 0.03


def test_a_projects_pattern_with_a_fixed_start_is_caught_early():
    rng = random.Random(1)
    redactor = redactor_for(Policy((r"\bACME-[0-9a-f]{24}",)))
    assert_never_gets_through(made_up.make("custom", "ACME-<h24>", rng), rng, redactor)


def test_a_literal_is_caught_early_even_if_another_begins_alike():
    rng = random.Random(1)
    secret = made_up.make("hidden", "<a12> <a12>", rng)
    assert_never_gets_through(secret, rng, redactor_for(Policy(literals=(secret.text, secret.text[:15] + "!"))))


def test_a_bot_token_is_caught_after_its_number_was_taken_for_a_mobile():
    rng = random.Random(1)
    assert_never_gets_through(made_up.make("telegram-token", "138<d7>:AA|<u33>", rng), rng)


@pytest.mark.parametrize("lines_of_key", [0, 3])
@pytest.mark.parametrize("size", [1, 7, 10_000])
def test_a_private_key_that_never_ends_lets_the_stream_go_on(lines_of_key, size):
    start = "\n".join(made_up.private_key(random.Random(1)).text.split("\n")[: 1 + lines_of_key])
    rest = "\nCompiling module 12 of 40" * 20
    output = "".join(stream([start, *(rest[offset : offset + size] for offset in range(0, len(rest), size))]))
    assert output.endswith(rest[120:] if lines_of_key else rest)


def test_endless_base64_after_a_key_header_comes_through_in_the_end():
    header, line, *_ = made_up.private_key(random.Random(1)).text.split("\n")
    assert stream([header + "\n"] + [line + "\n"] * 600)[-1] == line + "\n"


@pytest.mark.parametrize(
    "text",
    [
        "pip install scikit-learn; a risk-adjusted task-list; npm_config_cache=/tmp hf_hub_download\n",
        "token = get_token()\ntotal_tokens: 1712200000\npassword = None\n",
        "Listening on http://localhost:8000/, see photo-1461988320.\n",
        "123e4567-e89b-12d3-a456-426614174000 84f0dd0a5f2c9e7d41a6b3c8d9e0 完成\n",
    ],
)
def test_ordinary_text_survives_any_single_cut(text):
    for offset in range(len(text)):
        assert "".join(stream([text[:offset], text[offset:]])) == text


def test_the_server_adds_nothing_to_what_the_recorder_masked():
    rng = random.Random(1)
    text = f"{KEY} PASSWORD=hunter2222 {made_up.private_key(rng, size=100).text} 13800138000 done"
    for chunks in ways_to_split(text, rng):
        stored = stream(chunks)
        assert stream(stored) == stored


@pytest.mark.parametrize("state", ["nonsense", "key x|", "literal 9 9|", "GONE|tail "])
def test_a_state_from_other_rules_does_no_harm(state):
    assert redactor_for().chunk(f"a {KEY} b", state)[0] == f"a {MASK} b"


def test_stored_chunks_get_the_mask_where_the_secret_starts():
    chunks = ["好 " + KEY[:2], "", KEY[2:20], KEY[20:] + " and ", KEY, "!"]
    assert redactor_for().chunks(chunks) == [f"好 {MASK}", "", "", " and ", MASK, "!"]


def test_stored_chunks_are_read_after_what_came_before():
    assert redactor_for().chunks([KEY[9:20], KEY[20:] + "!"], before=f"{KEY} {KEY[:9]}") == [MASK, "!"]
    assert redactor_for().chunks([], before=KEY) == []


def test_stored_chunks_join_up_to_the_masked_text():
    redactor = redactor_for(Policy(personal=True))
    text = f"密钥 {KEY} bob@example.com /home/bob/app"
    for chunks in ways_to_split(text, random.Random(1)):
        masked = redactor.chunks(chunks)
        assert (len(masked), "".join(masked)) == (len(chunks), redactor.text(text))
