"""What a failed step's error is, and which errors are the same."""
