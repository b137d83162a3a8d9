"""Opening a run, from a file or a server, to look into it or to import it."""
