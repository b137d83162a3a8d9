"""Runreel records what AI agents do and plays it back."""

__version__ = "0.1.0"
