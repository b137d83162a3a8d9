"""Each agent that is run: its folder in frameworks/, its part in the story, and what its spans cannot say."""

from dataclasses import dataclass, field
from functools import partial
from pathlib import Path

from tests.interop.story import TASK

FRAMEWORKS = Path(__file__).parent / "frameworks"
MODES = ("streamed", "whole")


@dataclass(frozen=True)
class Agent:
    framework: str
    variant: str = ""
    story: dict = field(default_factory=dict)
    settings: dict = field(default_factory=dict)
    # Only for what is in no span. What Runreel fails to read is a failing test.
    exports_failures: bool = True
    exports_tools: bool = True
    # Whether a model's recorded input has the words that an earlier reply said beside its calls.
    exports_words_beside_calls: bool = True
    lacks_tools: tuple = ()
    lacks_cache_in: tuple = ()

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


SUBAGENT = {"subagent": ("converter", {"task": TASK})}
TRANSFER = {"handoff": ("transfer_to_travel", {})}
CAPTURE = "OTEL_INSTRUMENTATION_GENAI_CAPTURE_MESSAGE_CONTENT"
official = partial(Agent, "openai-official", exports_failures=False, exports_tools=False, lacks_cache_in=MODES)

AGENTS = [
    Agent("langgraph-openinference", story=SUBAGENT),
    Agent("langgraph-openinference", "approval"),
    Agent("langgraph-openllmetry", story=SUBAGENT),
    Agent("openai-agents", story=TRANSFER),
    Agent("openai-agents", "chat", story=TRANSFER, exports_tools=False, lacks_cache_in=("whole",)),
    Agent("pydantic-ai", story=SUBAGENT),
    Agent(
        "smolagents",
        story=SUBAGENT | {"answer_tool": "final_answer"},
        lacks_tools=("converter",),
        lacks_cache_in=("streamed",),
    ),
    Agent("vercel-ai-6", story=SUBAGENT),
    Agent("vercel-ai-7", story=SUBAGENT),
    Agent("strands", story=SUBAGENT, exports_tools=False),
    Agent("llamaindex", story={"handoff": ("handoff", {"to_agent": "travel", "reason": "A question about a trip."})}),
    Agent("autogen", story=SUBAGENT, exports_tools=False, lacks_cache_in=MODES),
    Agent("agno", story=SUBAGENT),
    Agent("google-adk", story={"handoff": ("transfer_to_agent", {"agent_name": "travel"})}),
    Agent("openai-openinference", exports_failures=False),
    official(),
    official("logs", settings={CAPTURE: "event_only"}),
    official(
        "message-logs",
        settings={CAPTURE: "true", "OTEL_SEMCONV_STABILITY_OPT_IN": ""},
        exports_words_beside_calls=False,
    ),
]
