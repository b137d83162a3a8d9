from runreel.schema.timestamps import to_iso
from runreel.schema.values import Record
from sessions_app.models import Session


def session_json(session: Session) -> Record:
    """A session as its members see it, in the shape of `SessionReply`."""
    return {
        "id": str(session.id),
        "externalId": session.external_id,
        "project": session.project.name,
        "title": session.title,
        "status": str(session.status),
        "agentTaskMode": session.agent_task_mode or None,
        "userId": session.user_id or None,
        "version": session.version or None,
        "environment": session.environment or None,
        "tags": session.tags,
        "metadata": session.metadata,
        "pinned": session.pinned,
        "continues": {"sessionId": session.continues_name, "seq": session.continues_seq}
        if session.continues_name
        else None,
        "findings": session.findings,
        "warnings": session.warnings,
        "createdAt": to_iso(int(session.created_at.timestamp() * 1000)),
        "updatedAt": to_iso(int(session.updated_at.timestamp() * 1000)),
        "durationMs": session.duration_ms,
        "timesEstimated": session.times_estimated,
        "missingEvents": session.gaps.missing,
        "masks": session.masks,
        "scrub": session.scrub_state and session.scrub_state.value,
        "stats": {
            "events": session.event_count,
            "toolCalls": session.tool_calls,
            "failedToolCalls": session.failed_tool_calls,
            "modelCalls": session.model_calls,
            "inputTokens": session.input_tokens,
            "outputTokens": session.output_tokens,
            "costUsd": None if session.cost is None else round(session.cost, 6),
            "costPartial": session.partial_costs > 0,
        },
    }
