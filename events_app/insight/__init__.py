"""Across steps and sessions: findings, trends and comparison."""
