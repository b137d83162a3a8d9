"""Stores spans, each in its conversation's session and in the light of what has arrived before."""

from events_app.ingest.traces.storing import ingest_spans

__all__ = ["ingest_spans"]
