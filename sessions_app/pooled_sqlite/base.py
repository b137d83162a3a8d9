"""Under ASGI each request has a new thread, and would open SQLite anew: the schema, 50 functions and a cold cache."""

import os
import sqlite3
from collections import defaultdict
from typing import Any

from django.db.backends.sqlite3 import base

_MOST_IDLE = 8
# By process and file. A connection must not cross a fork.
_idle: dict[tuple[int, str], list[sqlite3.Connection]] = defaultdict(list)


class DatabaseWrapper(base.DatabaseWrapper):
    def get_new_connection(self, conn_params: dict[str, Any]) -> sqlite3.Connection:
        self._idle = _idle[os.getpid(), str(conn_params["database"])]
        try:
            return self._idle.pop()
        except IndexError:
            return super().get_new_connection(conn_params)

    def _close(self) -> None:
        if (
            self.in_atomic_block
            or self.errors_occurred
            or self.connection.in_transaction
            or len(self._idle) >= _MOST_IDLE
        ):
            self.connection.close()
        else:
            self._idle.append(self.connection)
