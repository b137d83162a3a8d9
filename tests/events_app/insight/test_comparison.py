import pytest

from runreel.analysis import rows
from tests.people import chat, chunk, tool


def step(*chunks, **outcome):
    return [tool("start", arguments={"command": "make"}), *map(chunk, chunks), tool("success", **outcome)]


def compared(person, a, b):
    person.record(*a, session="a")
    person.record(*b, session="b")
    return person.read("/api/compare", a="a", b="b")


@pytest.mark.parametrize(
    "other",
    [
        step("bui", "lt 12\nok", "\n"),
        step(result="built 12\nok\n"),
        step(result={"stdout": "built 12\nok", "stderr": ""}),
        step("built 12\n", "ok\n", result="built 12\nok\n"),
        step("\x1b[3", "2mbuilt  5\rbuilt 12\x1b[0m\r\n", "ok\r\n"),
    ],
    ids=["other chunks", "whole", "in a field", "both", "control codes"],
)
def test_the_same_output_recorded_another_way_is_no_difference(creator, other):
    reply = compared(creator, step("built 12\n", "ok\n"), other)
    assert (reply["firstDifference"], reply["pairs"][0]["difference"], reply["pairs"][0]["diff"]) == (
        None,
        "same",
        None,
    )


@pytest.mark.parametrize("most_held", [10**6, 100])
def test_a_difference_deep_in_streamed_output_shows_in_its_diff(creator, monkeypatch, most_held):
    monkeypatch.setattr(rows, "MOST_OUTPUT", most_held)
    filler = ["compiling\n" * 200] * 10
    reply = compared(creator, step(*filler, "12 passed\n", *filler), step(*filler, "21 passed\n", *filler))
    assert (reply["firstDifference"], reply["pairs"][0]["difference"]) == (0, "result")
    assert "\n-12 passed\n+21 passed\n" in reply["pairs"][0]["diff"]
    page = creator.browser.get("/admin/sessions_app/session/compare/?a=a&b=b").text
    assert '<div data-n="2001" class="added">21 passed</div>' in page


def test_a_long_loop_is_aligned_with_the_fewest_steps_left_over(creator):
    def loop(edits):
        test = {"name": "Bash", "arguments": {"command": "pytest"}}
        pairs = (({"name": "Edit", "arguments": {"new": edit}}, test) for edit in edits)
        return [tool("success", None, **call) for pair in pairs for call in pair]

    compared(creator, loop(range(600)), loop(range(-601, 0)))
    pages = (creator.read("/api/compare", a="a", b="b", limit=1000, offset=offset) for offset in (0, 1000))
    differences = [pair["difference"] for page in pages for pair in page["pairs"]]
    assert [differences.count(name) for name in ("same", "arguments", "onlyB", "onlyA")] == [600, 600, 2, 0]


def test_a_rerun_in_another_folder_parts_where_more_than_the_folder_differs(creator):
    def reads(folder, *results):
        paths = [f"{folder}/{number}.txt" for number in range(len(results))]
        return [
            tool("success", path[-5:], "read", arguments={"path": path}, result=f"{path}: {result}")
            for path, result in zip(paths, results, strict=True)
        ]

    creator.send("POST", "/api/sessions", {"sessionId": "a", "metadata": {"cwd": "/old"}})
    rerun = {"metadata": {"cwd": "/old/new", "sameUntilSeq": 1}, "continues": {"sessionId": "a", "seq": 3}}
    creator.send("POST", "/api/sessions", {"sessionId": "b", **rerun})
    reply = compared(creator, reads("/old", "1 ms", "red", "red"), reads("/old/new", "2 ms", "red", "blue"))
    assert [pair["difference"] for pair in reply["pairs"]] == ["same", "same", "result"]
    assert reply["firstDifference"] == 2
    assert reply["pairs"][2]["diff"].endswith("-/old/new/2.txt: red\n+/old/new/2.txt: blue")


def command(text, **outcome):
    return tool("success", None, "Bash", arguments={"command": text}, **outcome)


def loop(steps):
    return [command(("pytest", "git status")[number % 2], result="ok") for number in range(steps)]


def differences(reply, among="pairs"):
    return [(at, pair["difference"]) for at, pair in enumerate(reply[among]) if pair["difference"] != "same"]


def page_of(person, **query):
    return person.browser.get("/admin/sessions_app/session/compare/", {"a": "a", "b": "b", **query}).text


@pytest.mark.parametrize(
    ("fifth", "difference"),
    [(command("pytest -x"), "arguments"), (command("pytest"), "result"), (tool("success", None, "Read"), "arguments")],
)
def test_one_changed_step_of_a_loop_is_one_difference(creator, fifth, difference):
    reply = compared(creator, [chat("Go"), *loop(20)], [chat("Go"), *loop(4), fifth, *loop(20)[5:]])
    assert (differences(reply), reply["firstDifference"], reply["same"]) == ([(4, difference)], 4, False)


@pytest.mark.parametrize(
    ("field", "one", "other"),
    [
        ("errorMsg", "left", "right"),
        ("exitCode", 1, 2),
        ("diff", "+left", "+right"),
        ("traceback", "line 1", "line 2"),
        ("content", "left", "right"),
    ],
)
def test_each_part_of_an_outcome_counts_beside_its_result(creator, field, one, other):
    reply = compared(creator, step(result="ok", **{field: one}), step(result="ok", **{field: other}))
    assert differences(reply) == [(0, "result")]
    assert reply["pairs"][0]["diff"].endswith(str(other))


def test_the_order_of_streamed_output_counts(creator):
    reply = compared(creator, step("3 passed, ", "0 failed"), step("0 passed, ", "3 failed"))
    assert reply["pairs"][0]["diff"].endswith("-3 passed, 0 failed\n+0 passed, 3 failed")


@pytest.mark.parametrize("text", ["x " * 5000 + "{}", "x " * 40_000 + "{} x", "{}\n" * 300], ids=len)
def test_both_sides_of_a_difference_show_however_long_its_line_or_its_stretch(creator, text):
    compared(creator, *(step(result=text.replace("{}", word)) for word in ("apples", "pears")))
    listing = page_of(creator).partition('class="listing"')[2]
    assert "apples" in listing
    assert "pears" in listing


def test_prompts_and_answers_are_compared_however_they_were_recorded(creator):
    def asked(system, answer):
        return {"type": "llmCall", "messages": [{"role": "system", "content": system}], "output": answer}

    deltas = [{"type": "chatDelta", "targetEventId": "m", "delta": {"content": part}} for part in ("It is ", "red.")]
    a = [chat("Fix it"), asked("Be brief", "Looking."), chat("Looking.", "assistant"), *loop(2), *deltas]
    b = [chat("Fix it"), asked("Be bold", "Looking."), *loop(2), chat("It is green.", "assistant")]
    reply = compared(creator, a, b)
    assert (reply["same"], reply["firstDifference"], len(reply["pairs"])) == (False, None, 2)
    assert [(pair["a"]["role"], pair["difference"], pair["before"]) for pair in reply["messages"]] == [
        ("system", "text", 0),
        ("prompt", "same", 0),
        ("answer", "same", 0),
        ("answer", "text", 2),
    ]
    assert reply["messages"][3]["diff"].endswith("-It is red.\n+It is green.")
    assert "the same results" not in page_of(creator)
    pages = [creator.read("/api/compare", a="a", b="b", limit=3, offset=offset) for offset in (0, 3)]
    assert [(len(page["messages"]), page["hasMore"]) for page in pages] == [(3, True), (1, False)]


@pytest.mark.parametrize("history", [[], [chat("Go")], [chat("Go", copied=True), command("pytest", copied=True)]])
def test_a_run_that_continues_another_is_compared_from_the_branch(creator, history):
    creator.send("POST", "/api/sessions", {"sessionId": "b", "continues": {"sessionId": "a", "seq": 5}})
    reply = compared(creator, [chat("Go"), *loop(10)], [*history, *loop(5), command("git diff")])
    assert (differences(reply), differences(reply, "messages")) == ([(5, "arguments")], [])
    assert (reply["branch"], reply["pairs"][0]["a"]["number"]) == ({"of": "a", "seq": 5, "sharedSteps": 4}, 5)
    assert creator.read("/api/compare", a="b", b="a")["pairs"][0]["b"]["number"] == 5
    assert "B continues A after 4 steps" in page_of(creator)


@pytest.mark.parametrize(
    ("seq", "again", "shared"), [(3, "cd", 2), (3, "d", 3), (2, "abcd", None), (None, "abcd", None), (None, "", 4)]
)
@pytest.mark.slow
def test_what_a_continuation_does_again_is_no_difference(creator, seq, again, shared):
    creator.send("POST", "/api/sessions", {"sessionId": "b", "continues": {"sessionId": "a", "seq": seq}})
    unfinished = [tool("start", "c", "Bash", arguments={"command": "c"}), tool("success", "c", "Bash")]
    old = [command("a"), command("b"), *unfinished, command("d")]
    reply = compared(creator, old, [{"type": "liveStatus"}, *map(command, again)])
    assert (reply["same"], reply["branch"] and reply["branch"]["sharedSteps"]) == (True, shared)


def test_a_run_that_has_grown_is_read_again(creator):
    assert compared(creator, loop(2), loop(2))["same"]
    creator.record(command("ls"), session="b")
    assert differences(creator.read("/api/compare", a="a", b="b")) == [(2, "onlyB")]
