"""pi. An extension asks the proxy for a base URL in the place of the chosen model's own."""

import json

from runreel.proxy.agents.launch import Launch, object_in
from runreel.proxy.routes import ANTHROPIC, GEMINI, OPENAI
from runreel.schema.values import as_str

_SUBCOMMANDS = ("install", "remove", "uninstall", "update", "list", "config", "auth", "mcp")
_VENDORS = {"openai": OPENAI, "azure": OPENAI, "anthropic": ANTHROPIC, "google-generative": GEMINI, "mistral": OPENAI}
_EXTENSION = """
const own = (globalThis.runreelOwnUrls ??= new Map());

export default function (pi) {
  async function point(model, context) {
    if (!model) return;
    // A provider's base URL hides those of all its models.
    for (const each of [...context.modelRegistry.getAll(), model]) {
      const name = `${each.provider}/${each.id}`;
      if (!own.has(name)) own.set(name, each.baseUrl);
    }
    const body = JSON.stringify({ api: model.api, url: own.get(`${model.provider}/${model.id}`) });
    const { baseUrl } = await (await fetch(HOOK, { method: "POST", body })).json();
    if (!baseUrl || baseUrl === model.baseUrl) return;
    pi.registerProvider(model.provider, { baseUrl });
    // A model that pi's catalogue lacks does not follow its provider.
    if (context.model && context.model.baseUrl !== baseUrl) context.model.baseUrl = baseUrl;
  }
  pi.on("session_start", (_, context) => point(context.model, context));
  pi.on("model_select", (event, context) => point(event.model, context));
}
"""


def point(launch: Launch) -> None:
    upstreams = launch.proxy.upstreams

    def answer(body: bytes) -> bytes:
        asked = object_in(body.decode(errors="replace"))
        api, url = as_str(asked.get("api")), as_str(asked.get("url"))
        vendor = next((vendor for start, vendor in _VENDORS.items() if api.startswith(start)), None)
        if vendor and url.startswith("http") and not upstreams.is_local(url):
            if given := upstreams.given.get(vendor):
                url = f"{given.rstrip('/').removesuffix('/v1beta')}/v1beta" if vendor == GEMINI else given
            url = upstreams.local_url(url, vendor)
        return json.dumps({"baseUrl": url}).encode()

    # It knows a subcommand only as its first argument.
    if next(iter(launch.arguments), "") not in _SUBCOMMANDS:
        path = launch.folder / "runreel.js"
        path.write_text(f"const HOOK = {json.dumps(launch.proxy.hook(answer))};{_EXTENSION}")
        launch.arguments[:0] = ["-e", str(path)]
