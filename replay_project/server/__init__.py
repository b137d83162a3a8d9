"""The running process: daphne, health, metrics and upkeep."""
