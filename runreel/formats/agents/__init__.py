"""Coding agents whose logs map straight onto prompts, replies and calls."""
