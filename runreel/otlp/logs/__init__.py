"""Log records as spans, so that one set of rules decides what both come to."""
