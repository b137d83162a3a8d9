"""The server and the tool that an MCP call's name stands for."""

import re
from typing import NamedTuple

from runreel.analysis.tool_details import ToolDetails
from runreel.schema.values import as_str, first_of

# As Claude Code and Codex spell it; then as Gemini CLI and Cursor do, less the protocol's own items.
_SPELLINGS = (re.compile(r"mcp__(.+?)__(.+)"), re.compile(r"mcp_(?!list_|approval_|tool_)([^_]+)_(.+)"))


class McpName(NamedTuple):
    server: str
    tool: str

    def __str__(self) -> str:
        return f"{self.server[:80]} › {self.tool[:80]}"


def split_name(name: str) -> McpName | None:
    return next((McpName(*found.groups()) for spelling in _SPELLINGS if (found := spelling.fullmatch(name))), None)


def readable_name(name: str) -> str:
    return str(split_name(name) or name)


def mcp_name(call: ToolDetails) -> McpName | None:
    """Cline has one tool for all servers, which names them in its arguments."""
    if call.name != "use_mcp_tool":
        return split_name(call.name)
    server, tool = (as_str(first_of(call.arguments, name)) for name in ("server_name", "tool_name"))
    return McpName(server, tool) if server and tool else None
