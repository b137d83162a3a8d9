import pytest

from runreel import EventRecorder
from runreel.recording.passwords import Passwords
from tests.runreel.recording.logs import records, run_python

FIRST, SECOND = "https://shots.test/1.png", "https://shots.test/2.png"


def shots(recorder):
    return [(end["tool"], end.get("screenshot")) for end in records(recorder.path, "tool_result")]


def test_a_screenshot_belongs_to_the_innermost_tool(recorder):
    with recorder.tool("outer"):
        with recorder.tool("inner"):
            recorder.screenshot(FIRST)
            recorder.screenshot(SECOND, url="https://shop.test/")
        recorder.screenshot(FIRST)
    assert shots(recorder) == [("inner", SECOND), ("outer", FIRST)]
    inner = records(recorder.path, "tool_result")[0]
    assert (inner["screenshots"], inner["url"]) == ([FIRST], "https://shop.test/")


def test_a_screenshot_belongs_to_the_only_started_tool_and_is_written_at_once(recorder):
    call_id = recorder.tool_start("look")
    recorder.screenshot(FIRST)
    assert [(each["actionId"], each["screenshot"]) for each in records(recorder.path, "toolUsed")] == [(call_id, FIRST)]
    recorder.tool_start("other")
    recorder.screenshot(SECOND)
    assert shots(recorder) == [("browser", SECOND)]


def test_a_screenshot_is_its_own_step_in_a_subagent_or_another_recorders_tool(recorder):
    with EventRecorder().tool("theirs"), recorder.subagent("Scout"):
        recorder.screenshot(FIRST)
    assert shots(recorder) == [("browser", FIRST), ("subagent", None)]


def test_watching_something_else_warns_and_loads_no_playwright():
    done = run_python("import runreel, sys; assert runreel.EventRecorder().watch(3) == 3; print(*sys.modules)")
    assert "int is not a Playwright page" in done.stderr
    assert "playwright" not in done.stdout


@pytest.mark.parametrize(
    ("password", "text", "left"),
    [
        ("a b&é", "?p=a+b%26%C3%A9&q=1", "?p=*&q=1"),
        ("a b&é", "?next=%3Fp%3Da%2Bb%2526%25E9", "?next=%3Fp%3D*"),
        ('a"b\\é', r'{"p": "a\"b\\\u00e9"}', '{"p": "*"}'),
        ("a<b>c", "<p>a&lt;b&gt;c</p>", "<p>*</p>"),
        ("123", '?pin=123&n=1234 fill("123") 123 lamps', '?pin=*&n=1234 fill("*") 123 lamps'),
        ("password", "[REDACTED:password]", "*"),
        ("AAAA", "data:image/png;base64,AAAA", "data:image/png;base64,AAAA"),
    ],
)
def test_a_typed_password_is_masked_however_it_is_spelt(password, text, left):
    passwords = Passwords()
    passwords.add(password)
    assert passwords.text(text) == left.replace("*", "[REDACTED:password]")


def test_a_password_does_not_break_the_shape_of_a_record():
    passwords = Passwords()
    passwords.add("user")
    record = {"sender": "user", "messages": [{"role": "user", "content": "hello"}]}
    assert passwords.masked(record) == record
