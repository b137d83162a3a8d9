"""The SQLite database backend, with connections that outlive a request."""
