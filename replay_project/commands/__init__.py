"""The `runreel` subcommands that need the server installed."""
