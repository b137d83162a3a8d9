from sessions_app.admin import audit, invitations, keys, projects, sessions, users

__all__ = ["audit", "invitations", "keys", "projects", "sessions", "users"]
