"""Records the actions on one recorder's pages. No fault of its own reaches the agent."""

import functools
from collections.abc import Callable
from typing import Any
from weakref import WeakKeyDictionary, WeakSet

from runreel.recording import media
from runreel.recording.base_recorder import BaseRecorder
from runreel.recording.browser import looking, patching
from runreel.recording.browser.actions import Action, Kind, in_words
from runreel.recording.browser.fields import PasswordFields
from runreel.recording.browser.looking import Sight
from runreel.recording.browser.patching import Script
from runreel.recording.browser.problems import Problems, address
from runreel.recording.browser.step import Step
from runreel.recording.faults import never_raises, warn_once
from runreel.recording.passwords import MAYBE_PASSWORD, Passwords
from runreel.schema.values import Record, one_line, present

_WATCH = "_runreel_watch"
_LONGEST_NAME = 80
_watches: "WeakSet[_Watch]" = WeakSet()


class Watcher:
    def __init__(self, recorder: BaseRecorder, passwords: Passwords) -> None:
        self.recorder, self.passwords = recorder, passwords
        self.fields = PasswordFields(passwords)
        self._latest: Step | None = None
        # Until there is a step, they are kept for the first.
        self._early = Problems()
        self._latest_on: WeakKeyDictionary[_Watch, Step] = WeakKeyDictionary()

    @never_raises
    def watch(self, thing: Any, screenshots: bool) -> None:
        """Watching a page again moves it to the new recorder."""
        if not (api := patching.api_of(thing)) or not isinstance(thing, api.Page | api.BrowserContext):
            warn_once(type(thing), f"{type(thing).__name__} is not a Playwright page or context, so it is not watched.")
            return
        patching.patch(api, _recording)
        if isinstance(thing, api.BrowserContext):
            thing.on("page", lambda page: self.watch(page, screenshots))
            for page in thing.pages:
                self.watch(page, screenshots)
        elif watch := getattr(thing, _WATCH, None):
            watch.watcher, watch.screenshots = self, screenshots
        else:
            _watches.add(_Watch(thing, self, screenshots))

    def new_step(self, watch: "_Watch") -> Step:
        self.catch_up()
        self._latest = self._latest_on[watch] = Step(self.recorder, Problems() if self._latest else self._early)
        return self._latest

    @never_raises
    def note(self, watch: "_Watch", event: str, report: Any) -> None:
        """It belongs to the latest step on its page. A popup that has had none reports to the latest of all."""
        step = self._latest_on.get(watch, self._latest)
        # One page can pass on to another the keys that it is sent.
        is_withheld = any(each.withholds for each in (step, self._latest) if each)
        (step.problems if step else self._early).note(event, report, is_withheld)

    @never_raises
    def catch_up(self) -> None:
        """Write what has gone wrong since each page's latest step ended."""
        for step in list(self._latest_on.values()):
            step.revise()


class _Watch:
    """Of one page."""

    def __init__(self, page: Any, watcher: Watcher, screenshots: bool) -> None:
        self.page, self.watcher, self.screenshots = page, watcher, screenshots
        self._pointer: Record = {"x": 0, "y": 0}
        for part in (page, page.keyboard, page.mouse, page.touchscreen):
            setattr(part, _WATCH, self)
        for event in ("console", "pageerror", "response", "requestfailed"):
            page.on(event, functools.partial(self._note, event))
        page.on("popup", lambda popup: self.watcher.watch(popup, self.screenshots))
        page.on("close", lambda _: self.watcher.catch_up())

    def _note(self, event: str, report: Any) -> None:
        self.watcher.note(self, event, report)

    def record(self, action: Action, perform: Callable[[], Any]) -> Script[Any]:
        if "x" in action.given:
            self._pointer = {axis: action.given[axis] for axis in "xy"}
        elif action.class_name == "Mouse" and action.kind is Kind.POINTING:
            action.given |= self._pointer
        sight = yield from self._look(action, is_before=True)
        # A target that has yet to appear is looked for again afterwards.
        is_seen = action.is_seen_before and bool(sight.target)
        text = self._text(action, sight)
        picture = (yield from self._picture(sight)) if is_seen else {}
        began_at = self.page.url
        if not (step := self._start(action, sight, text, picture)):
            return (yield perform())
        try:
            result = yield perform()
        except BaseException as error:
            step.stop(error)
            if text != action.text:
                self.watcher.passwords.doubt(action.text)
            if isinstance(error, Exception) and not is_seen:
                yield from self._look_again(action, sight, text, step)
            raise
        else:
            step.stop(None)
            step.fields |= present(result=_result_of(result))
            if not is_seen and action.kind is not Kind.MOVE:
                yield from self._look_again(action, sight, text, step)
            return result
        finally:
            self._finish(step, left=began_at if is_seen else None)

    def _look(self, action: Action, is_before: bool) -> Script[Sight]:
        if action.kind is Kind.MOVE or (is_before and action.kind is Kind.NAVIGATION):
            return Sight()
        try:
            sight = yield from looking.look(self.page, action, self._pointer, is_before)
            self.watcher.fields.learn(sight)
        except Exception:
            # The page is closed, stuck or on its way to another. The action will say so, if it matters.
            return Sight()
        return sight

    def _look_again(self, action: Action, before: Sight, text: str | None, step: Step) -> Script[None]:
        after = yield from self._look(action, is_before=False)
        self._complete(action, before, after, text, step)
        step.fields |= yield from self._picture(after)

    def _picture(self, sight: Sight) -> Script[Record]:
        if not self.screenshots or self.page.is_closed():
            return {}
        try:
            image = yield from looking.screenshot(self.page, self.watcher.passwords.known)
            return present(screenshot=media.image_source(image), pointer=sight.point)
        except Exception as error:
            return {"noScreenshot": str(error).partition("\n")[0]}

    @never_raises
    def _text(self, action: Action, sight: Sight) -> str:
        return self.watcher.fields.shown_text(action, sight)

    @never_raises
    def _start(self, action: Action, sight: Sight, text: str | None, picture: Record) -> Step:
        arguments = self._arguments(action, sight, text)
        step = self.watcher.new_step(self)
        step.withholds = action.kind is Kind.KEYS and text != action.text
        url = arguments.get("url") or address(self.page.url)
        step.fields = {"toolName": action.words, "args": arguments, "url": url, **picture}
        step.start()
        return step

    @never_raises
    def _complete(self, action: Action, before: Sight, after: Sight, text: str | None, step: Step) -> None:
        """Say what could not be told before the action."""
        # The focus and the pointer may be on something else by now, but a selector means what it did.
        sight = after if action.selector and not before.target else before
        shown = text
        if text == MAYBE_PASSWORD and step.has_succeeded and self.watcher.fields.settle(action, after):
            shown = action.text
        if sight.target != before.target or shown != text:
            step.fields["args"] = self._arguments(action, sight, shown)

    @never_raises
    def _finish(self, step: Step, left: str | None) -> None:
        """`left` is the address of a screenshot from before the action, which then stays the step's."""
        url = self.page.url
        if left is not None and url != left:
            step.fields["result"] = {"url": address(url)}
        # A navigation that failed keeps the address that it was for.
        elif left is None and step.has_succeeded and not url.startswith("chrome-error:"):
            step.fields["url"] = address(url)
        step.finish()

    def _arguments(self, action: Action, sight: Sight, text: str | None) -> Record:
        # Masked before it is cut, or the start of a password could stay.
        name = one_line(self.watcher.passwords.text(sight.target.get("name", "")), _LONGEST_NAME)
        target = f'{sight.target["role"]} "{name}"' if name else sight.target.get("role") or in_words(action.selector)
        typed = {"key" if action.key else "text": (text if action.text else action.key) or None}
        url = address(str(action.given["url"])) if "url" in action.given else None
        return present(action=action.words, target=target or None, url=url, **typed, **action.arguments())


def _result_of(result: Any) -> Record | None:
    """A navigation returns its response."""
    return {"status": result.status} if hasattr(result, "status") else None


@never_raises
def _recording(action: Action, perform: Callable[[], Any]) -> Script[Any] | None:
    subject = action.subject
    if action.class_name == "ElementHandle":
        # The public way to its frame asks the page, which may be stuck or none of ours.
        frames = ((each, frame) for each in list(_watches) for frame in each.page.frames)
        watch = next((each for each, frame in frames if frame._impl_obj is subject._impl_obj._parent), None)
    else:
        watch = getattr(getattr(subject, "page", subject), _WATCH, None)
    return watch.record(action, perform) if watch else None
