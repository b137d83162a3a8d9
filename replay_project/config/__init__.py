"""What the settings are made from, and checked against."""
