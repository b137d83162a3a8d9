"""Telling a team that its agents break: what is noticed, the outbox, and sending."""
