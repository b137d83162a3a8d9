"""What `runreel demo` records: an agent that mends a small program, and two versions of a help desk."""
