"""A proxy on loopback that records the model calls of any program."""
