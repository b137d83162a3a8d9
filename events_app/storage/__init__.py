"""How the log is kept: rows, blobs, long values and the message pool."""
