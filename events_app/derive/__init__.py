"""What is worked out from the log, and can be made again from it."""
