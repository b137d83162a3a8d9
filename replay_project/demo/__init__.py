"""A scripted agent that mends a small program, for `runreel demo` to record."""
