"""The read-only MCP server behind `runreel mcp`."""
