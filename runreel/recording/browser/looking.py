"""Reads a page around an action. Playwright waits for ever on a page that is stuck, so each look has a time limit."""

import functools
import re
from dataclasses import dataclass, field
from importlib.resources import files
from typing import Any

from runreel.recording.browser.actions import Action, Kind
from runreel.recording.browser.patching import Script, unrecorded
from runreel.recording.passwords import SHORTEST_ANYWHERE
from runreel.schema.values import Record, as_dict

_GLANCE_MS, _LOOK_MS, _SCREENSHOT_MS = 250, 1000, 3000
_MOST_FRAMES = 20
_FIELDS = "input:not([type=password]), textarea"


@dataclass
class Sight:
    """What `probe.js` found."""

    target: Record = field(default_factory=dict)
    fields: list[Record] = field(default_factory=list)
    # Where the pointer goes, as shares of the window's width and height.
    point: Record | None = None


@functools.cache
def _probe() -> str:
    return files(__package__).joinpath("probe.js").read_text(encoding="utf-8").strip().removesuffix(";")


def look(page: Any, action: Action, pointer: Record, is_before: bool) -> Script[Sight]:
    """`pointer` is where the mouse is."""
    if action.class_name == "Keyboard":
        return (yield from _look_at_focus(page.main_frame))
    by_place = action.class_name in ("Mouse", "Touchscreen") and action.kind is Kind.POINTING
    whole = yield from _read(page.main_frame, "point" if by_place else "nothing", pointer)
    sight, point = Sight(as_dict(whole["target"]), whole["fields"]), pointer if by_place else None
    if element := (yield from _element_of(page, action, may_wait=is_before and action.is_patient)):
        position = action.given.get("position") or action.given.get("source_position")
        found = yield element.evaluate(_probe(), {"aim": "element", "position": position}, **_limit(element))
        sight = Sight(found["target"], found["fields"] + sight.fields)
        if action.kind is Kind.POINTING and sight.target["isUsable"]:
            may_scroll = is_before and action.method != "dispatch_event" and action.given.get("scroll") != "none"
            point = yield from _point_in(element, position, scroll=may_scroll and not sight.target["isInView"])
    width, height = whole["size"]
    if point and 0 <= point["x"] < width and 0 <= point["y"] < height:
        sight.point = {"x": round(point["x"] / width, 4), "y": round(point["y"] / height, 4)}
    return sight


def _read(frame: Any, aim: str, position: Record | None = None) -> Script[Record]:
    return (yield frame.locator(":root").first.evaluate(_probe(), {"aim": aim, "position": position}, timeout=_LOOK_MS))


def _look_at_focus(frame: Any) -> Script[Sight]:
    found = yield from _read(frame, "focus")
    sight = Sight(as_dict(found["target"]), found["fields"])
    for child in frame.child_frames[:_MOST_FRAMES] if sight.target.get("isFrame") else ():
        holder = yield child.frame_element()
        has_focus = yield holder.evaluate("holder => holder.getRootNode().activeElement === holder")
        yield holder.dispose()
        if has_focus:
            return (yield from _look_at_focus(child))
    return sight


def _element_of(page: Any, action: Action, may_wait: bool) -> Script[Any]:
    if action.class_name in ("ElementHandle", "FileChooser"):
        return getattr(action.subject, "element", action.subject)
    if action.class_name != "Locator" and not action.selector:
        return None
    is_strict = action.class_name == "Locator"
    matches = action.subject if is_strict else action.subject.locator(action.selector)
    # Counting has no time limit, and only the main frame is known to answer.
    if may_wait or len(page.frames) > 1:
        try:
            yield matches.first.wait_for(state="attached", timeout=_LOOK_MS if may_wait else _GLANCE_MS)
        except Exception:
            return None
    count = yield matches.count()
    return matches.first if count == 1 or (count and not is_strict) else None


def _limit(element: Any) -> Record:
    """A handle has nothing to wait for."""
    return {"timeout": _LOOK_MS} if hasattr(element, "first") else {}


def _point_in(element: Any, position: Record | None, scroll: bool) -> Script[Record | None]:
    try:
        if scroll:
            # As the action is about to do.
            yield unrecorded(element, "scroll_into_view_if_needed")(timeout=_LOOK_MS)
        box = yield element.bounding_box(**_limit(element))
    except Exception:
        return None
    offset = box and (position or {"x": box["width"] / 2, "y": box["height"] / 2})
    return box and {axis: box[axis] + offset[axis] for axis in "xy"}


def screenshot(page: Any, passwords: frozenset[str]) -> Script[bytes]:
    """Whatever shows a password is painted over. Passwords are never handed to the page's own scripts."""
    covered = []
    for frame in page.frames if passwords else ():
        if frame.url:
            covered += yield from _showing(frame, passwords)
    options = {"type": "jpeg", "quality": 70, "scale": "css", "caret": "initial", "timeout": _SCREENSHOT_MS}
    return (yield page.screenshot(**options, mask=covered or None, mask_color="#555"))


def _showing(frame: Any, passwords: frozenset[str]) -> Script[list[Any]]:
    long = [password for password in passwords if len(password) >= SHORTEST_ANYWHERE]
    try:
        yield frame.locator(":root").first.wait_for(state="attached", timeout=_LOOK_MS)
        values = yield frame.locator(_FIELDS).evaluate_all("fields => fields.map((field) => field.value)")
        places = (at for at, value in enumerate(values) if value in passwords or any(each in value for each in long))
        showing = [frame.locator(_FIELDS).nth(at) for at in places]
        # A pattern of Python's is read by JavaScript, and its quotes by Playwright.
        spelt = "|".join(re.sub(r"[ -/:-@\[-`{-~]", lambda sign: f"\\x{ord(sign[0]):02x}", each) for each in long)
        if long and (yield (quoting := frame.get_by_text(re.compile(spelt))).count()):
            showing.append(quoting)
    except Exception:
        if not frame.is_detached():
            raise
        return []
    return showing
