"""Codex CLI: its rollouts, and the output of `codex exec --json`."""
