"""A forked child inherits its parent's locks and open files, but none of its threads."""

import logging  # noqa: F401 (its fork hook takes a lock that imports need, so ours must be newer, and run first)
import os
import threading
from typing import Protocol
from weakref import WeakSet


class Forkable(Protocol):
    def after_fork(self) -> None: ...


_watched: WeakSet[Forkable] = WeakSet()
# For a thread that is importing. A child would inherit half of a module, and wait for ever for the rest.
held_off = threading.RLock()


def reset_in_children(holder: Forkable) -> None:
    _watched.add(holder)


def _reset_all() -> None:
    held_off.release()
    for holder in list(_watched):
        holder.after_fork()


if hasattr(os, "register_at_fork"):
    os.register_at_fork(before=held_off.acquire, after_in_parent=held_off.release, after_in_child=_reset_all)
