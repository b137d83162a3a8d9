"""The tokens and cost of runs, for the command."""

from collections.abc import Iterable
from dataclasses import dataclass

from runreel.analysis.calls import Call, cost_of, tokens_of
from runreel.runs.reading import server_session
from runreel.schema.figures import format_count, format_dollars
from runreel.schema.values import Record


@dataclass
class Spending:
    model_calls: int = 0
    sent: int | None = None
    received: int | None = None
    dollars: float | None = None
    is_partial: bool = False

    @classmethod
    def of(cls, calls: Iterable[Call]) -> "Spending":
        spending = cls()
        for call in calls:
            spending.add_call(call)
        return spending

    def add_call(self, call: Call) -> None:
        cost = cost_of(call, {})
        self.add(Spending(1, *tokens_of(call), cost.dollars, bool(cost.lacks)))

    def add(self, other: "Spending") -> None:
        self.model_calls += other.model_calls
        self.is_partial |= other.is_partial
        for figure in ("sent", "received", "dollars"):
            if (amount := getattr(other, figure)) is not None:
                setattr(self, figure, (getattr(self, figure) or 0) + amount)

    def figures(self) -> Record:
        """Named as in a session's `stats`."""
        return {
            "modelCalls": self.model_calls,
            "inputTokens": self.sent,
            "outputTokens": self.received,
            "costUsd": None if self.dollars is None else round(self.dollars, 6),
            "costPartial": self.is_partial,
        }


def describe_spending(figures: Record) -> str:
    tokens = f"{format_count(figures['inputTokens'])} tokens in, {format_count(figures['outputTokens'])} out"
    cost = "cost unknown" if figures["costUsd"] is None else format_dollars(figures["costUsd"], figures["costPartial"])
    return f"Model calls: {figures['modelCalls']}; {tokens}" + f"; {cost}" * bool(figures["modelCalls"])


def spending_on_server(run: str, url: str | None) -> Spending | None:
    """None for a log. A server knows prices that this machine does not."""
    if (found := server_session(run, url)) is None:
        return None
    from runreel.recording.client import Client, session_path

    stats = Client(found[0], attempts=2).request("GET", session_path(found[1], "").rstrip("/"))["stats"]
    tokens = stats["inputTokens"], stats["outputTokens"]
    return Spending(stats["modelCalls"], *tokens, stats["costUsd"], stats.get("costPartial", False))
