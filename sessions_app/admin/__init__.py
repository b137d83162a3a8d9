from sessions_app.admin import audit, keys, projects, sessions, users

__all__ = ["audit", "keys", "projects", "sessions", "users"]
