"""Across steps and sessions: findings, comments, trends and comparison."""
