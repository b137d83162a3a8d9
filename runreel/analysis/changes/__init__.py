"""What a run did to files: each step's operations, replayed on as much of each file as the log shows."""
