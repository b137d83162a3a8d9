"""The known formats, in the order in which a file is tested against them."""

from runreel.formats.claude_code import ClaudeCodeReader
from runreel.formats.reader import Reader
from runreel.formats.run_log import RunLogReader

READERS: tuple[type[Reader], ...] = (ClaudeCodeReader, RunLogReader)
