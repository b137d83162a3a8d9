"""All hand-written SQL, and all that differs between SQLite and PostgreSQL."""
