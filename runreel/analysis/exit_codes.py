"""How coding agents tell their model a command's exit code. Their logs and their traffic have the same words."""

import re

# Only the tool's own closing lines may follow it.
IN_GEMINI_CLI = re.compile(
    r"\n\[?Exit Code: (-?[0-9]{1,9})\]?(?:\n(?:Signal: |Background PIDs: |Process Group PGID: |</untrusted_).*)*\s*\Z"
)
IN_PI = re.compile(r"Command exited with code (-?[0-9]{1,9})\s*\Z")
# What `exec_command` returns for a failure, if a script prints that whole.
IN_CODEX_SCRIPT = re.compile(r'"wall_time_seconds": ?[0-9.e-]{1,30},\s*"exit_code": ?(-?[1-9][0-9]{0,8})')
