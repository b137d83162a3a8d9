"""Tells what a person asked for from what a harness put around it."""

# What comes just before and just after the task, in the templates of well-known harnesses.
_AROUND_TASK = (
    ("<pr_description>\nConsider the following PR description:", "</pr_description>"),
    ("<pr_description>", "</pr_description>"),
    ("<issue_description>", "</issue_description>"),
    ("--- BEGIN ISSUE ---", "--- END ISSUE ---"),
    ("\nISSUE:\n", "\nINSTRUCTIONS:"),
    ("\nTask Description:\n", "\nCurrent terminal state:"),
    ("Please solve this issue:", "\nYou can execute bash commands"),
    ("Now begin! Here is your task:\n```\n", "\n```\nFirst in part 1"),
    ("\n## My request for Codex:", ""),
)
INJECTED = (
    "<environment_context>",
    "<environment_details>",
    "<user_instructions>",
    "<system-reminder>",
    "<session_context>",
    "# AGENTS.md instructions",
)


def is_injected(text: str) -> bool:
    # A harness may put the user's words after its own tag, in the same block.
    return text.startswith(INJECTED) and (text.endswith(">") or not text.startswith("<"))


def split_task(prompt: str) -> tuple[str, str]:
    """The task, and the rest of its template; "" for the rest if the prompt has no known template."""
    for opening, closing in _AROUND_TASK:
        before, opened, rest = prompt.partition(opening)
        task, closed, after = rest.rpartition(closing) if closing else (rest, "", "")
        if opened and closed == closing and task.strip():
            return task.strip(), f"{before}{opening}\n(the task above)\n{closing}{after}".strip()
    return prompt, ""
