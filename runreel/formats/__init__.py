"""Readers for the logs that agents write."""
