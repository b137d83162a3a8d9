"""Recording a run from inside an agent: to a file first, and from there to a server."""
