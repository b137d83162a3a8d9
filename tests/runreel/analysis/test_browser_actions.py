import pytest

from runreel.analysis.tool_details import ToolDetails

URL = "https://shop.test/"


@pytest.mark.parametrize(
    ("tool", "arguments", "summary"),
    [
        ("WebFetch", {"url": URL, "prompt": "Prices?"}, URL),
        ("browser", {}, URL),
        ("browser", {"action": "reload"}, f"reload {URL}"),
        ("browser", {"action": "click", "selector": "#buy", "url": URL}, "click #buy"),
        ("browser", {"action": "scroll_down", "url": URL}, f"scroll down {URL}"),
        ("browser", {"code": "fill('3', 'lamp')\nclick('4')"}, "fill('3', 'lamp'); click('4')"),
        ("browser", {"action": [{"input": {"index": 0, "text": "a"}}, {"go_back": {}}]}, 'input [0] ← "a"; go back'),
        ("browser_type", {"element": "Search box", "ref": "e3", "text": "lamp"}, 'Search box ← "lamp"'),
        ("web_browser_click", {"element_id": 151}, "[151]"),
        ("browser_scroll", {"direction": "down"}, "down"),
        ("browser_action", {"action": "click", "coordinate": "450,300"}, "click (450,300)"),
        ("mcp__playwright__browser_drag", {"startElement": "Lamp", "endElement": "Cart"}, "Lamp → Cart"),
        ("computer", {"action": "left_click", "coordinate": [4, 5]}, "left click (4, 5)"),
        ("computer", {"action": {"type": "keypress", "keys": ["CTRL", "A"]}}, "keypress CTRL, A"),
        ("lookup", {"text": "lamp"}, "text: lamp"),
    ],
)
def test_a_browser_step_says_its_action_and_target(tool, arguments, summary):
    assert ToolDetails({"tool": tool, "arguments": arguments, "url": URL}).summary == summary
