import json
import os
import signal
from concurrent.futures import ThreadPoolExecutor
from urllib.parse import quote, quote_plus

import pytest

from runreel.errors import InvalidInput
from runreel.redaction import Policy, check_pattern, redactor_for
from tests.runreel.redaction import made_up_secrets as made_up

KEY = made_up.token()
MASK = "[REDACTED:github-token]"


@pytest.mark.parametrize(
    ("pattern", "cause"),
    [("(a", "missing \\)"), ("(?<=a)b", "syntax"), ("a*", "empty string"), ("", "empty string"), (r"\b", "empty")],
)
def test_a_bad_pattern_is_refused_quietly_with_its_cause(pattern, cause, capfd):
    with pytest.raises(InvalidInput, match=cause):
        check_pattern(pattern)
    with pytest.raises(InvalidInput):
        redactor_for(Policy(exceptions=(pattern,)))
    assert capfd.readouterr().err == ""


@pytest.mark.parametrize("pattern", [r"工号\d{4}", r"^工号.+$", r"\A\p{Han}+\d+\z"])
def test_a_projects_pattern_applies_to_each_string(pattern):
    assert redactor_for(Policy((pattern,))).value(["a", "工号1234", "b"]) == ["a", "[REDACTED:custom]", "b"]


def test_an_exception_must_match_the_whole_secret():
    assert redactor_for(Policy(exceptions=("ghp_.*",))).text(f"TOKEN={KEY}") == f"TOKEN={KEY}"
    assert redactor_for(Policy(exceptions=("ghp_",))).text(KEY) == MASK
    assert redactor_for(Policy(exceptions=("postgres",))).value({"password": "postgres"}) == {"password": "postgres"}


def test_a_literal_is_masked_in_each_spelling_despite_exceptions():
    literal = 'Falcon "计划" a/b'
    redactor = redactor_for(Policy(literals=(literal, ""), exceptions=(".+",)))
    escaped = [json.dumps(literal, ensure_ascii=ascii_only)[1:-1] for ascii_only in (True, False)]
    for spelling in (literal, *escaped, quote(literal), quote(literal, safe=""), quote_plus(literal)):
        assert redactor.value([f"x{spelling}y"]) == ["x[REDACTED:hidden]y"]


def test_without_the_builtin_rules_only_what_is_listed_goes():
    redactor = redactor_for(Policy(literals=("Falcon",), builtin=False))
    assert redactor.value({"password": "hunter2", KEY: "Falcon"}) == {"password": "hunter2", KEY: "[REDACTED:hidden]"}


@pytest.mark.parametrize(
    ("before", "private", "after", "kind"),
    [
        ("写给", "bob.lee+x@example.co.uk", "。", "email"),
        ("one\\n", "bob@example.com", "", "email"),
        ("/home/", "bob", "/app", "user"),
        ("file:///Users/", "bob.lee", "", "user"),
        ("/Users/", "张三", "/app", "user"),
        ("C:\\Users\\", "Bob Lee", "\\Desktop", "user"),
        ("C:\\\\Users\\\\", "bob", "\\\\app", "user"),
        (".claude/projects/-Users-", "bob", "-code-app", "user"),
        ("projects/C--Users-", "bob", "-app", "user"),
        ("http://", "10.1.2.3", ":8080", "ip-address"),
        ("[", "2001:db8::8a2e:370", "]:443", "ip-address"),
        ("https://b.example.com/a?X-Amz-Signature=", "0a1b2c3d4e", "&x=1", "url-signature"),
        ("open ", "https://8080-i1a2b3.e2b.app/files?x=1", " now", "sandbox-link"),
        ("(", "https://5900-abc.us1.manus.computer", ")", "sandbox-link"),
        ("", "a1b2.ngrok-free.app", "", "sandbox-link"),
        ("", "https://fluffy-1234.app.github.dev/", "", "sandbox-link"),
        ('{"vncUrl": "', "wss://example.com/a1b2", '"}', "sandbox-link"),
    ],
)
def test_a_share_link_also_hides_what_is_personal(before, private, after, kind):
    text = before + private + after
    assert redactor_for(Policy(personal=True)).value([text]) == [f"{before}[REDACTED:{kind}]{after}"]
    assert redactor_for().text(text) == text


@pytest.mark.parametrize(
    "text",
    [
        "127.0.0.1:8000 0.0.0.0 ::1 999.1.1.1 1.2.3.4.5 pkg==1.2.3.4",
        "std::vector a[1::2] 12:30:45 2024:12:30",
        "git@github.com:a/b react@18.2.0 icon@2x.png x\\n@pytest.mark.skip",
        "/home/$USER /Users/Shared work-from-home-policy https://e2b.dev/docs",
    ],
)
def test_a_share_link_keeps_what_only_looks_personal(text):
    assert redactor_for(Policy(personal=True)).text(text) == text


def test_a_sandbox_field_is_hidden_whatever_its_host():
    value = dict.fromkeys(("vncUrl", "codeServerUrl", "webRTCUrl"), "wss://example.com/a")
    assert redactor_for(Policy(personal=True)).value(value) == dict.fromkeys(value, "[REDACTED:sandbox-link]")


def test_threads_share_one_redactor():
    policy = Policy(("threads-[0-9]+",))
    with ThreadPoolExecutor(4) as pool:
        results = set(pool.map(lambda number: redactor_for(policy).text(f"{KEY} threads-{number}"), range(200)))
    assert results == {f"{MASK} [REDACTED:custom]"}
    assert redactor_for(policy) is redactor_for(Policy(("threads-[0-9]+",)))


@pytest.mark.skipif(not hasattr(os, "fork"), reason="needs fork")
@pytest.mark.filterwarnings("ignore:.*fork.*:DeprecationWarning")
def test_a_redactor_works_in_a_child_forked_while_it_was_in_use():
    redactor = redactor_for()
    with ThreadPoolExecutor(1) as pool:
        pool.submit(redactor.text, f"{KEY} " * 5000)
        child = os.fork()
        if child == 0:
            try:
                signal.signal(signal.SIGALRM, signal.SIG_DFL)
                signal.alarm(30)
                os._exit(redactor.text(KEY) != MASK)
            finally:
                os._exit(2)
    assert os.waitpid(child, 0)[1] == 0
