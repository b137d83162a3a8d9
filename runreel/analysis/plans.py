"""An agent's plan, from each agent's spelling to ours."""

from typing import Literal, TypedDict

from runreel.schema.values import Json, as_records, as_str, first_of

TaskStatus = Literal["todo", "doing", "done"]
_STATUSES: dict[str, TaskStatus] = {"in_progress": "doing", "doing": "doing", "completed": "done", "done": "done"}


class Task(TypedDict):
    title: Json
    status: TaskStatus


def task_of(fields: Json) -> Task:
    status = _STATUSES.get(as_str(first_of(fields, "status")), "todo")
    return {"title": first_of(fields, "title", "content", "step", "subject", "description"), "status": status}


def tasks_in(listed: Json) -> list[Task]:
    return [task_of(fields) for fields in as_records(listed)]
