"""Pure functions of events: steps, findings, filters, alignment and resume."""
