"""Recording what an agent does in Playwright, which is not imported here."""

from runreel.recording.browser.watcher import Watcher

__all__ = ["Watcher"]
