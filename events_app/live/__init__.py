"""Tells viewers that a session has changed."""
