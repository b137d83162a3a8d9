"""The player's and the admin's pages."""
