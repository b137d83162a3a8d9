import pytest
from playwright.sync_api import expect

from tests.browser.watching import at, output, say, tool
from tests.running import eventually

LINES = [f"line {number}" for number in range(900)]
FINISHED = {"type": "statusUpdate", "agentStatus": "stopped"}
# Whether a marked match is what the reader sees at its place on the screen.
MATCH_IS_SEEN = """() => [...(CSS.highlights.get("found") ?? [])].some(({startContainer: node, startOffset: at}) => {
  if (!node.isConnected) return false;
  const range = new Range();
  range.setStart(node, at);
  range.setEnd(node, at + 1);
  const {x, y, height} = range.getBoundingClientRect();
  const seen = document.elementFromPoint(x + 1, y + height / 2);
  return height > 0 && seen && (seen.contains(node) || node.parentElement.contains(seen));
})"""


def with_word(word, place, between="\n"):
    return between.join([*LINES[:place], word, *LINES[place:]])


@pytest.mark.parametrize("is_offline", [False, pytest.param(True, marks=pytest.mark.slow)])
def test_find_lands_on_the_result_with_its_match_in_view(page, run, server, tmp_path, is_offline):
    run.post(
        say(with_word("aardvark", 850, "\n\n"), "user"),
        tool("Bash", "start", actionId="a", arguments={"command": "\n".join([*LINES[:40], "echo 'badger'"])}),
        output(with_word("dingo", 300), "a"),
        tool("Bash", actionId="a"),
        tool("Read", arguments={"file_path": "a.txt"}, result=with_word("ermine", 700)),
        say("Done"),
    )
    export = tmp_path / "run.html"
    if is_offline:
        export.write_bytes(server.api.get(f"/api/session/{run.id}/export?format=html").content)
    page.goto(f"{export.as_uri() if is_offline else run.url}?seq=6")
    at(page, 6)
    page.keyboard.press("/")
    for phrase, seq in (("aardvark", 1), ("echo 'badger'", 4), ("ermine", 5), ("dingo", 4)):
        page.locator("#find input").fill(phrase)
        page.keyboard.press("Enter")
        at(page, seq)
        eventually(lambda: page.evaluate(MATCH_IS_SEEN), 15)
        expect(page.locator("#find output")).to_have_text("1 / 1")


def test_a_step_stops_running_when_its_run_does_and_mcp_servers_are_filters(page, run):
    run.post(tool("weather"), tool("mcp__github__merge", "start", arguments={"number": 7}))
    page.goto(run.url)
    expect(page.get_by_role("img", name="Running")).to_have_count(2)
    run.post(FINISHED.copy())
    expect(page.get_by_role("img", name="No result")).to_have_count(2)
    expect(page.get_by_role("img", name="Running")).to_have_count(0)
    page.locator("[name=tool]").select_option(label="MCP: github")
    expect(page.locator(".chip")).to_have_text(["2 github › merge number: 7"])


@pytest.mark.slow
def test_a_message_can_be_linked_to_and_commented_on(page, run, server):
    page.goto(run.post(say("Rain?", "user"), say("Yes.")).url)
    prompt = page.locator(".message.user")
    prompt.get_by_role("button", name="Copy link").click()
    expect(prompt).to_contain_text("Copied")
    assert page.evaluate("navigator.clipboard.readText()") == f"{server.url}{run.url}?seq=1"
    prompt.get_by_role("button", name="Comment").click()
    page.locator("dialog textarea").fill("Which town?")
    page.get_by_role("button", name="Add comment").click()
    expect(prompt.locator(".comments")).to_contain_text("Which town?")


@pytest.mark.slow
def test_find_goes_back_to_output_that_was_overwritten(page, run):
    frames = (output(text, "a") for text in ("fetching 5%", "\r\x1b[Kdone\n"))
    page.goto(run.post(tool("Bash", "start", actionId="a"), *frames, tool("Bash", actionId="a")).url)
    at(page, 4)
    page.keyboard.press("/")
    page.keyboard.type("fetching")
    page.keyboard.press("Enter")
    at(page, 2)
    eventually(lambda: page.evaluate(MATCH_IS_SEEN), 15)
