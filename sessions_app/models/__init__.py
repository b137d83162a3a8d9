from sessions_app.models.audit import AuditEntry
from sessions_app.models.invitations import Invitation, InvitationState
from sessions_app.models.keys import KEY_MARK, SCOPES, ApiKey
from sessions_app.models.projects import Membership, Project, Role, lines_of, validate_patterns
from sessions_app.models.sessions import LIVE, MAX_TITLE_LENGTH, FormerName, Scrub, Session, Status
from sessions_app.models.sso import GroupGrant, Identity

__all__ = [
    "KEY_MARK",
    "LIVE",
    "MAX_TITLE_LENGTH",
    "SCOPES",
    "ApiKey",
    "AuditEntry",
    "FormerName",
    "GroupGrant",
    "Identity",
    "Invitation",
    "InvitationState",
    "Membership",
    "Project",
    "Role",
    "Scrub",
    "Session",
    "Status",
    "lines_of",
    "validate_patterns",
]
