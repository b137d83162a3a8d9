"""The event bus: servers append to Redis Streams, and workers write what they find there to the database."""
