"""Failure groups: reading a session's errors, keeping them in groups, and counting those."""
