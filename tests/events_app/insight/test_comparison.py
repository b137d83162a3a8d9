import pytest

from runreel.analysis import rows
from tests.people import chunk, tool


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
