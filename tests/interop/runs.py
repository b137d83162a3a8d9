"""Running one agent between the scripted model and a real server."""

import gzip
import json
from dataclasses import dataclass

from tests.interop import environments, sandbox, story
from tests.interop.catalogue import Agent
from tests.interop.loopback import serving
from tests.interop.model.scripted import InOrder, ScriptedModel
from tests.interop.truth import Truth

# Children then arrive before their parents, and one turn in several requests, as in a long run.
SMALL_BATCHES = {"OTEL_BSP_MAX_EXPORT_BATCH_SIZE": "4", "OTEL_BLRP_MAX_EXPORT_BATCH_SIZE": "4"}
# A busy machine must not make an exporter give up.
PATIENT = {"OTEL_EXPORTER_OTLP_TIMEOUT": "60000"}
KEPT_HEADERS = ["Authorization", "Content-Type", "Content-Encoding"]


@dataclass
class Export:
    path: str
    is_json: bool
    body: bytes
    status: int
    reply: bytes


class Relay:
    """Passes each export on as it is, and notes the answer, which an exporter would keep to itself."""

    def __init__(self, client):
        self.client = client
        self.exports = []

    def answer(self, path, headers, body):
        kept = {name: headers[name] for name in KEPT_HEADERS if name in headers}
        reply = self.client.post(path, content=body, headers=kept)
        plain = gzip.decompress(body) if headers["Content-Encoding"] == "gzip" else body
        self.exports.append(Export(path, "json" in headers["Content-Type"], plain, reply.status_code, reply.content))
        return reply.status_code, reply.headers.get("Content-Type", ""), [reply.content]


@dataclass
class Run:
    agent: Agent
    mode: str
    truth: Truth
    exports: list[Export]

    @property
    def exports_cache(self):
        return self.mode not in self.agent.lacks_cache_in


def run_agent(agent, mode, server, key, workplace):
    command = environments.prepare(agent.folder, workplace)
    script = InOrder(story.replies(**agent.story))
    model = ScriptedModel(script)
    with server.client(key) as client:
        # The agent must bring the key itself.
        del client.headers["Authorization"]
        relay = Relay(client)
        with serving(model.answer) as model_url, serving(relay.answer) as relay_url:
            variables = {
                "OTEL_EXPORTER_OTLP_ENDPOINT": relay_url,
                "OTEL_EXPORTER_OTLP_HEADERS": f"Authorization=Bearer%20{key}",
                "STORY": json.dumps({"prompts": story.PROMPTS, "mode": mode, "variant": agent.variant}),
            }
            variables |= SMALL_BATCHES | PATIENT | agent.recipe_settings | agent.settings
            done = sandbox.run(command, workplace, model_url, variables)

    output = f"{done.stdout[-2000:]}\n{done.stderr[-6000:]}"
    assert not model.refusals, model.refusals
    assert done.returncode == 0, output
    assert not script.left, f"the agent stopped before the story's end\n{output}"
    assert {exchange.request.streamed for exchange in model.log} == {mode == "streamed"}, f"not all calls were {mode}"
    assert all(exchange.request.wants_usage for exchange in model.log), "the agent did not ask for its streams' usage"
    assert relay.exports, f"nothing was exported\n{output}"
    return Run(agent, mode, Truth(model.log, story.PROMPTS), relay.exports)
