"""Looking into a run, and picking it up again, with or without a server."""
