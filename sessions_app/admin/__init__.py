from sessions_app.admin import keys, projects, sessions, users

__all__ = ["keys", "projects", "sessions", "users"]
