"""Marks followed runs as finished once their turn is over. Their next event revives them."""

import threading
import time
from contextlib import suppress

from runreel.collecting.journal import Journal
from runreel.collecting.turns import AFTER_SILENCE_SECONDS, Turn
from runreel.errors import RunreelError
from runreel.recording.client import Refused
from runreel.runs.importing import Destination

_LAST_WORDS_SECONDS = 0.7


class Endings:
    def __init__(self, destination: Destination, journal: Journal) -> None:
        self._destination, self._journal = destination, journal
        # By session, when it is over. Kept in the journal, since its log may never change again.
        self._due: dict[str, float] = journal.facts("ends")
        # Sessions whose own log will say when the turn is over.
        self._declared: set[str] = set()

    def note(self, session: str, turn: Turn, active: float) -> None:
        """`active` is when the log last grew."""
        if not turn.is_main and session in self._due:
            return
        is_history = active < time.time() - AFTER_SILENCE_SECONDS
        self._due[session] = active if is_history else active + turn.patience
        self._journal.set_fact("ends", session, self._due[session])
        (self._declared.add if turn.is_declared else self._declared.discard)(session)

    def send_due(self) -> None:
        now = time.time()
        for session in [session for session, due in self._due.items() if due <= now]:
            self._end(session)
            self._forget(session)

    def send_last(self) -> None:
        """When following stops. What a slow server leaves undone is done at the next start."""
        waiting, done = [session for session in self._due if session not in self._declared], []

        def send() -> None:
            with suppress(RunreelError):
                for session in waiting:
                    self._end(session)
                    done.append(session)

        (sender := threading.Thread(target=send, daemon=True)).start()
        sender.join(_LAST_WORDS_SECONDS)
        for session in done[:]:
            self._forget(session)

    def _end(self, session: str) -> None:
        try:
            self._destination.describe_session(session, {"ended": True})
        except Refused as refusal:
            if not refusal.is_about_content:
                raise

    def _forget(self, session: str) -> None:
        del self._due[session]
        self._declared.discard(session)
        self._journal.drop_fact("ends", session)
