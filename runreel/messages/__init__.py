"""Model providers' messages and usage, read and written in one place."""
