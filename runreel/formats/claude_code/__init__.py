"""Claude Code: its transcripts, and those of its subagents."""
