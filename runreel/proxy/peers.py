"""Whose process is at the other end of a loopback connection."""

import os
from pathlib import Path

_TABLES = ("/proc/net/tcp", "/proc/net/tcp6")
_ESTABLISHED = "01"


def is_own_user(client_port: int, server_port: int) -> bool:
    """True where the system does not say."""
    if not Path(_TABLES[0]).exists():
        return True
    ends = (f":{client_port:04X}", f":{server_port:04X}")
    for table in filter(Path.exists, map(Path, _TABLES)):
        with table.open() as lines:
            for line in lines:
                _, local, remote, state, _, _, _, user, *_ = line.split()
                if (local[-5:], remote[-5:]) == ends and state == _ESTABLISHED and "0100007F" in remote:
                    return int(user) == os.geteuid()
    return False
