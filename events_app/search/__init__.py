"""The members' search across sessions."""
