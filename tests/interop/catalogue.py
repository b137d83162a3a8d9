"""Each agent that is run: its folder in frameworks/, its part in the story, and what its spans cannot say."""

from dataclasses import dataclass, field
from pathlib import Path

from tests.interop.story import TASK

FRAMEWORKS = Path(__file__).parent / "frameworks"
ASK_CONVERTER = ("converter", {"task": TASK})


@dataclass(frozen=True)
class Agent:
    framework: str
    variant: str = ""
    story: dict = field(default_factory=dict)
    settings: dict = field(default_factory=dict)
    # Only for what is in no span. What Runreel fails to read is a failing test.
    exports_failures: bool = True
    exports_cache: bool = True

    @property
    def name(self):
        return f"{self.framework}-{self.variant}" if self.variant else self.framework

    @property
    def folder(self):
        return FRAMEWORKS / self.framework

    @property
    def recipe_settings(self):
        path = self.folder / "settings.env"
        return dict(line.split("=", 1) for line in path.read_text().splitlines()) if path.exists() else {}


AGENTS = [
    Agent("langgraph-openinference", story={"subagent": ASK_CONVERTER}),
    Agent("langgraph-openinference", "approval"),
    Agent("langgraph-openllmetry", story={"subagent": ASK_CONVERTER}),
    Agent("openai-agents", story={"handoff": ("transfer_to_travel", {})}),
    Agent("openai-agents", "chat", story={"handoff": ("transfer_to_travel", {})}),
    Agent("pydantic-ai", story={"subagent": ASK_CONVERTER}),
    Agent("smolagents", story={"subagent": ASK_CONVERTER, "answer_tool": "final_answer"}),
    Agent("vercel-ai-6", story={"subagent": ASK_CONVERTER}),
    Agent("vercel-ai-7", story={"subagent": ASK_CONVERTER}),
    Agent("strands", story={"subagent": ASK_CONVERTER}),
    Agent("llamaindex", story={"handoff": ("handoff", {"to_agent": "travel", "reason": "A question about a trip."})}),
    Agent("autogen", story={"subagent": ASK_CONVERTER}),
    Agent("agno", story={"subagent": ASK_CONVERTER}),
    Agent("google-adk", story={"handoff": ("transfer_to_agent", {"agent_name": "travel"})}),
    Agent("openai-openinference", exports_failures=False),
    Agent("openai-official", exports_failures=False, exports_cache=False),
    Agent(
        "openai-official",
        "logs",
        settings={"OTEL_INSTRUMENTATION_GENAI_CAPTURE_MESSAGE_CONTENT": "event_only"},
        exports_failures=False,
        exports_cache=False,
    ),
    Agent(
        "openai-official",
        "message-logs",
        settings={"OTEL_SEMCONV_STABILITY_OPT_IN": "", "OTEL_INSTRUMENTATION_GENAI_CAPTURE_MESSAGE_CONTENT": "true"},
        exports_failures=False,
        exports_cache=False,
    ),
]
