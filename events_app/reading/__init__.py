"""The one way out: a session as an audience may see it."""
