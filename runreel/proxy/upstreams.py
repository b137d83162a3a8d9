"""Where calls are forwarded. Each upstream has a secret prefix on the proxy, and no request can name another."""

import re
import secrets
from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import NamedTuple
from urllib.parse import unquote

import httpx

from runreel.errors import InvalidInput
from runreel.proxy.routes import ANTHROPIC, GEMINI, OPENAI, VENDORS

DEFAULTS = {
    OPENAI: "https://api.openai.com/v1",
    ANTHROPIC: "https://api.anthropic.com",
    GEMINI: "https://generativelanguage.googleapis.com",
}
# The SDK's own variable, and then those that frameworks read in its place.
VARIABLES = {
    OPENAI: ("OPENAI_BASE_URL", "OPENAI_API_BASE"),
    ANTHROPIC: ("ANTHROPIC_BASE_URL", "ANTHROPIC_API_URL", "ANTHROPIC_API_BASE"),
    GEMINI: ("GOOGLE_GEMINI_BASE_URL",),
}
# These have no one default, so they are recorded only if they are set.
_CLOUD_VARIABLES = {"AZURE_OPENAI_ENDPOINT": OPENAI, "GOOGLE_VERTEX_BASE_URL": GEMINI}
_DOTENV_LINE = re.compile(r"""^[ \t]*(?:export[ \t]+)?(\w+)[ \t]*=[ \t]*["']?([^\s"'#]+)""", re.MULTILINE)


class Upstream(NamedTuple):
    url: httpx.URL
    vendor: str
    # Whether its prefix is on a command line, where other users can read it.
    is_exposed: bool = False
    # Whether `/messages` means `/v1/messages`: Vercel's AI SDK takes ANTHROPIC_BASE_URL to end in `/v1`.
    adds_version: bool = False
    # Where a request goes in its place, if it comes with a ChatGPT login.
    for_login: str = ""

    @property
    def base_path(self) -> str:
        return self.url.raw_path.partition(b"?")[0].decode().rstrip("/")

    def target(self, raw_path: str, query: str, headers: Mapping[str, str]) -> httpx.URL | None:
        """None for a path that is not below the upstream's own."""
        base = self.base_path
        if not f"{raw_path}/".startswith(f"{base}/") or ".." in re.split(r"[/\\;]", unquote(raw_path)):
            return None
        if self.for_login and "chatgpt-account-id" in headers:
            other = Upstream(httpx.URL(self.for_login), self.vendor)
            return other.target(other.base_path + raw_path[len(base) :], query, headers)
        if self.adds_version and raw_path[len(base) :].startswith(("/messages", "/models")):
            raw_path = f"{base}/v1{raw_path[len(base) :]}"
        query = "&".join(filter(None, (self.url.query.decode(), query)))
        try:
            return self.url.copy_with(raw_path=f"{raw_path or '/'}{'?' if query else ''}{query}".encode("ascii"))
        except (httpx.InvalidURL, UnicodeError):
            return None


class Upstreams:
    def __init__(self, origin: str, given: Iterable[str], environ: Mapping[str, str]) -> None:
        """`given` are the values of `--upstream`."""
        self._origin, self._environ = origin, environ
        self.given = {vendor: url for value in sorted(given, key=_is_named) for vendor, url in _meant_by(value).items()}
        self._by_secret: dict[str, Upstream] = {}

    def find(self, secret: str) -> Upstream | None:
        return self._by_secret.get(secret)

    def is_local(self, url: str) -> bool:
        return url.startswith(f"{self._origin}/")

    def local_url(
        self, url: str, vendor: str, *, is_exposed: bool = False, adds_version: bool = False, for_login: str = ""
    ) -> str:
        """The base URL that stands for this upstream. It ends in the same path, which some clients look at."""
        upstream = Upstream(_checked(url), vendor, is_exposed, adds_version, for_login)
        known = (secret for secret, other in list(self._by_secret.items()) if other == upstream)
        secret = next(known, None) or secrets.token_hex(16)
        self._by_secret[secret] = upstream
        return f"{self._origin}/{secret}{upstream.base_path}"

    def url_of(self, vendor: str) -> str:
        return self.given.get(vendor) or self._earlier(vendor) or DEFAULTS[vendor]

    def variables(self) -> dict[str, str]:
        """Those that point a program here."""
        found = {}
        for vendor, names in VARIABLES.items():
            for name in names:
                earlier = self._environ.get(name, "").strip()
                if earlier or name == names[0]:
                    url = self.given.get(vendor) or earlier or self.url_of(vendor)
                    adds_version = vendor == ANTHROPIC and url != earlier and not url.rstrip("/").endswith("/v1")
                    found[name] = self.local_url(_named(url, name), vendor, adds_version=adds_version)
        for name, vendor in _CLOUD_VARIABLES.items():
            if earlier := self._environ.get(name, "").strip():
                found[name] = self.local_url(_named(earlier, name), vendor)
        return found

    def check_dotenv(self, path: Path, vendors: Iterable[str]) -> None:
        """The proxy's variables would hide these, and the key meant for that server would go to the vendor."""
        try:
            text = path.read_text("utf-8-sig", "replace")
        except OSError:
            return
        for name, value in _DOTENV_LINE.findall(text):
            vendor = next((each for each in vendors if name in VARIABLES[each]), "")
            is_settled = not vendor or vendor in self.given or self._earlier(vendor)
            if not is_settled and value.rstrip("/") != DEFAULTS[vendor]:
                raise InvalidInput(
                    f"{path} sets {name}, and the proxy's own value would hide it. "
                    f"Say where those calls should go: export {name}, or pass --upstream {vendor}=URL."
                )

    def _earlier(self, vendor: str) -> str:
        return next(filter(None, (self._environ.get(name, "").strip() for name in VARIABLES[vendor])), "")


def recordable(given: Iterable[str]) -> list[str]:
    """The values of `--upstream`, less any user, password or query, which may be a credential."""
    named = (value.partition("=") if _is_named(value) else ("", "", value) for value in given)
    bare = ((api + sign, _checked(url).copy_with(userinfo=b"", query=None, fragment=None)) for api, sign, url in named)
    return [f"{api}{url}" for api, url in bare]


def _is_named(value: str) -> bool:
    return re.match(r"\w+=", value) is not None


def _meant_by(value: str) -> dict[str, str]:
    if _is_named(value):
        vendor, _, address = value.partition("=")
        if vendor.lower() not in VENDORS:
            raise InvalidInput(f"--upstream: {vendor} is not one of {', '.join(VENDORS)}.")
        return {vendor.lower(): _named(address, "--upstream")}
    url = _checked(_named(value, "--upstream"))
    # OpenAI's SDKs take the version from the base URL, and the others add their own.
    unversioned = str(url.copy_with(path=url.path.rstrip("/").removesuffix("/v1") or "/"))
    openai = value if url.path.strip("/") else str(url.copy_with(path="/v1"))
    return {OPENAI: openai, ANTHROPIC: unversioned, GEMINI: unversioned}


def _named(url: str, source: str) -> str:
    try:
        _checked(url)
    except InvalidInput as error:
        raise InvalidInput(f"{source}: {error}") from None
    return url


def _checked(text: str) -> httpx.URL:
    try:
        url = httpx.URL(text.strip())
    except httpx.InvalidURL:
        url = httpx.URL()
    if url.scheme not in ("http", "https") or not url.host or not 0 <= (url.port or 0) < 2**16:
        raise InvalidInput("An upstream must be an http:// or https:// address.")
    return url
