"""Points this process at a proxy: its environment, and the SDKs' clients that were made before there was one."""

import gc
import os
import sys
from collections.abc import Iterator, Mapping
from contextlib import ExitStack, contextmanager
from typing import Any

from runreel.proxy.routes import ANTHROPIC, GEMINI, OPENAI
from runreel.proxy.server import Proxy
from runreel.proxy.upstreams import VARIABLES

# By module, the class of what holds a `base_url`.
_CLIENTS = {
    "openai._base_client": ("BaseClient", OPENAI),
    "anthropic._base_client": ("BaseClient", ANTHROPIC),
    "google.genai._api_client": ("BaseApiClient", GEMINI),
}
# What the base URLs of earlier proxies stood for, since a program may keep a client that it made under one.
_upstreams: dict[str, str] = {}


@contextmanager
def with_variables(variables: Mapping[str, str]) -> Iterator[None]:
    earlier = {name: os.environ.get(name) for name in variables}
    os.environ.update(variables)
    try:
        yield
    finally:
        # A fixture of a wider scope may have set its own since.
        for name in (name for name, value in variables.items() if os.environ.get(name) == value):
            del os.environ[name]
            os.environ.update({name: value} if (value := earlier[name]) is not None else {})


@contextmanager
def pointed_at(proxy: Proxy) -> Iterator[None]:
    """Whatever leads elsewhere by now goes there through the proxy."""

    def local(url: str, vendor: str) -> str:
        url = _upstreams.get(url.rstrip("/"), url)
        return url if proxy.upstreams.is_local(url) else proxy.upstreams.local_url(url, vendor)

    variables: dict[str, str] = {}
    for vendor, names in VARIABLES.items():
        _upstreams[proxy.environment[names[0]].rstrip("/")] = proxy.upstreams.url_of(vendor)
        variables |= {name: local(url, vendor) for name in names if (url := os.environ.get(name))}
    with with_variables(proxy.environment | variables), ExitStack() as undoing:
        for holder, vendor in _clients():
            if str(url := holder.base_url).startswith(("http://", "https://")):
                undoing.callback(setattr, holder, "base_url", url)
                holder.base_url = local(str(url), vendor).rstrip("/") + "/"
        yield


def _clients() -> Iterator[tuple[Any, str]]:
    """An agent's module often makes its client as it is imported, and nothing else knows of it."""
    found = ((getattr(sys.modules.get(module), name, None), vendor) for module, (name, vendor) in _CLIENTS.items())
    vendors = {kind: vendor for base, vendor in found if base for kind in _family(base)}
    for client in [each for each in gc.get_referrers(*vendors) if type(each) in vendors] if vendors else ():
        vendor = vendors[type(client)]
        holder = getattr(client, "_http_options", None) if vendor == GEMINI else client
        if getattr(holder, "base_url", None):
            yield holder, vendor


def _family(base: type) -> Iterator[type]:
    yield base
    kinds: list[type] = base.__subclasses__()
    for kind in kinds:
        yield from _family(kind)
