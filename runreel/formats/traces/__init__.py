"""Formats that are spans, or come to spans, and so are read as OpenTelemetry's are."""
