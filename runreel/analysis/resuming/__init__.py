"""Rebuilding a run's conversation, so that a model can carry on from any point of it."""
