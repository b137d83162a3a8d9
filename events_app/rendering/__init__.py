"""Rows and panels as HTML."""
