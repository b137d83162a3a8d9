"""`runreel import`: finding logs, choosing among them, and following them as they grow."""
