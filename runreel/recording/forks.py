"""A forked child inherits its parent's locks and open files, but none of its threads."""

import os
from typing import Protocol
from weakref import WeakSet


class Forkable(Protocol):
    def after_fork(self) -> None: ...


_watched: WeakSet[Forkable] = WeakSet()


def reset_in_children(holder: Forkable) -> None:
    _watched.add(holder)


def _reset_all() -> None:
    for holder in list(_watched):
        holder.after_fork()


if hasattr(os, "register_at_fork"):
    os.register_at_fork(after_in_child=_reset_all)
