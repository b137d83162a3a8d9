"""How people get in without an admin: invitations, and a new password by mail."""
