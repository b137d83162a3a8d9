"""The exchange with the provider, by mozilla-django-oidc. We add discovery, and the checks of a token that it omits."""

from collections.abc import Iterator
from contextlib import contextmanager, suppress
from typing import Any, cast
from urllib.parse import parse_qsl, urlsplit

import jwt
import msgspec
import requests
from django.conf import settings
from django.core.exceptions import SuspiciousOperation
from django.http import HttpRequest, HttpResponseRedirect
from mozilla_django_oidc.auth import OIDCAuthenticationBackend
from mozilla_django_oidc.views import OIDCAuthenticationRequestView

from runreel.errors import InvalidInput, Unavailable
from sessions_app.sso import options
from sessions_app.sso.claims import Claims, merged

_TIMEOUT_SECONDS = 5
_CLOCK_SKEW_SECONDS = 120
# The library takes the provider's public key for the first six, and the client's secret for the last.
_ALGORITHMS = ("RS256", "RS384", "RS512", "ES256", "ES384", "ES512", "HS256")
# Where the library keeps a browser's attempts, by their `state`.
_ATTEMPTS = "oidc_states"

Attempt = dict[str, Any]


class Provider(msgspec.Struct):
    issuer: str
    authorization_endpoint: str
    token_endpoint: str
    jwks_uri: str
    userinfo_endpoint: str | None = None
    scopes_supported: list[str] | None = None
    id_token_signing_alg_values_supported: tuple[str, ...] = ("RS256",)
    token_endpoint_auth_methods_supported: tuple[str, ...] = ("client_secret_basic",)


def begin(request: HttpRequest, redirect_uri: str, extra: dict[str, str], **notes: object) -> HttpResponseRedirect:
    """Send the browser to the provider. `take_attempt` gives the notes back."""
    with _explained():
        provider = _discover()
    endpoint, _, own_query = provider.authorization_endpoint.partition("?")
    values = _library_settings(provider) | {
        "OIDC_OP_AUTHORIZATION_ENDPOINT": endpoint,
        "OIDC_AUTH_REQUEST_EXTRA_PARAMS": dict(parse_qsl(own_query), redirect_uri=redirect_uri, **extra),
    }
    response = _Request(values).get(request)
    state = dict(parse_qsl(urlsplit(response.url).query))["state"]
    request.session[_ATTEMPTS][state].update(notes, redirect_uri=redirect_uri)
    return response


def take_attempt(request: HttpRequest) -> Attempt | None:
    """The attempt that the provider is answering, if this browser began it. It can be taken once."""
    attempt = request.session.get(_ATTEMPTS, {}).pop(request.GET.get("state"), None)
    if attempt:
        # Django saves no session with a 5xx answer.
        request.session.save()
    return attempt


def finish(request: HttpRequest, attempt: Attempt) -> Claims:
    """Trade the request's code for what the provider says of the person."""
    if not request.GET.get("code"):
        raise InvalidInput("The provider's answer has no code.")
    with _explained():
        exchange = _Exchange(_discover(), attempt["redirect_uri"])
        return exchange.authenticate(request, nonce=attempt["nonce"], code_verifier=attempt["code_verifier"])


@contextmanager
def _explained() -> Iterator[None]:
    """Unavailable where trying again may help, and InvalidInput where a setting is wrong, here or there."""
    try:
        yield
    except InvalidInput:
        raise
    except requests.HTTPError as error:
        url, status, code = _refusal(error)
        kind = Unavailable if status >= 500 or status == 429 else InvalidInput
        hint = " (check RUNREEL_OIDC_CLIENT_ID and RUNREEL_OIDC_CLIENT_SECRET)" if code == "invalid_client" else ""
        raise kind(f"{url} answered {status} {code}".strip() + hint) from error
    except requests.exceptions.SSLError as error:
        raise InvalidInput("The provider's TLS certificate is not trusted. See REQUESTS_CA_BUNDLE.") from error
    except (requests.ConnectionError, requests.Timeout, requests.exceptions.ChunkedEncodingError) as error:
        raise Unavailable(f"No answer from {getattr(error.request, 'url', options.issuer())}") from error
    except (jwt.PyJWTError, SuspiciousOperation) as error:
        raise InvalidInput(f"The provider's token was refused: {error}") from error
    # The library reads each answer as if it had the right shape.
    except (requests.RequestException, ValueError, LookupError, TypeError, AttributeError) as error:
        raise InvalidInput("The provider's answer does not follow OpenID Connect.") from error


def _refusal(error: requests.HTTPError) -> tuple[str, int, str]:
    """The address, the status and OAuth's code. The rest of a body may quote what we sent."""
    response, code = cast(requests.Response, error.response), ""
    with suppress(ValueError, LookupError, TypeError):
        code = str(response.json()["error"])[:50]
    return response.url, response.status_code, code


def _discover() -> Provider:
    """Never cached: a browser sent to a provider that is down would show its own error, not our page."""
    url = f"{options.issuer()}/.well-known/openid-configuration"
    response = requests.get(url, timeout=_TIMEOUT_SECONDS)
    response.raise_for_status()
    try:
        provider = msgspec.json.decode(response.content, type=Provider)
    except msgspec.DecodeError as error:
        raise InvalidInput(f"{url} does not describe a provider (check RUNREEL_OIDC_ISSUER): {error}") from None
    if provider.issuer.rstrip("/") != options.issuer():
        raise InvalidInput(f"RUNREEL_OIDC_ISSUER is {options.issuer()}, but the provider says {provider.issuer}")
    endpoints = [provider.authorization_endpoint, provider.token_endpoint, provider.jwks_uri]
    for endpoint in [*endpoints, provider.userinfo_endpoint or url]:
        if urlsplit(endpoint).scheme not in ("https", urlsplit(url).scheme):
            raise InvalidInput(f"The provider names an address that is not https: {endpoint}")
    return provider


def _library_settings(provider: Provider) -> dict[str, Any]:
    # Some providers send groups only for this scope, and others refuse a scope that they do not know.
    asks_groups = settings.RUNREEL_OIDC_GROUPS and "groups" in (provider.scopes_supported or ())
    scopes = options.scopes() or ["openid", "email", "profile", *(["groups"] if asks_groups else [])]
    return {
        "OIDC_OP_TOKEN_ENDPOINT": provider.token_endpoint,
        "OIDC_OP_USER_ENDPOINT": provider.userinfo_endpoint,
        "OIDC_OP_JWKS_ENDPOINT": provider.jwks_uri,
        "OIDC_RP_CLIENT_ID": settings.RUNREEL_OIDC_CLIENT_ID,
        "OIDC_RP_CLIENT_SECRET": settings.RUNREEL_OIDC_CLIENT_SECRET,
        "OIDC_RP_SCOPES": " ".join(scopes),
        "OIDC_AUTHENTICATION_CALLBACK_URL": "sso-callback",
        "OIDC_USE_PKCE": True,
        "OIDC_TIMEOUT": _TIMEOUT_SECONDS,
    }


class _WithOwnSettings:
    """The library would read Django's, which are fixed before the provider can be asked for its addresses."""

    def __init__(self, values: dict[str, Any]) -> None:
        self.values = values
        super().__init__()

    def get_settings(self, name: str, default: Any = None) -> Any:
        return self.values.get(name, default)


class _Request(_WithOwnSettings, OIDCAuthenticationRequestView):
    pass


class _Exchange(_WithOwnSettings, OIDCAuthenticationBackend):
    def __init__(self, provider: Provider, redirect_uri: str) -> None:
        super().__init__(_library_settings(provider))
        self.provider, self.redirect_uri = provider, redirect_uri

    def get_token(self, payload: dict[str, str]) -> dict[str, Any]:
        """Discovery says how clients may send their secret, but not which way ours was registered for."""
        payload["redirect_uri"] = self.redirect_uri
        if "client_secret_basic" in self.provider.token_endpoint_auth_methods_supported:
            self.values["OIDC_TOKEN_USE_BASIC_AUTH"] = True
            try:
                return super().get_token(dict(payload))
            except requests.HTTPError as error:
                _, status, code = _refusal(error)
                if status != 401 and code != "invalid_client":
                    raise
        self.values["OIDC_TOKEN_USE_BASIC_AUTH"] = False
        return super().get_token(payload)

    def verify_token(self, token: str, **kwargs: Any) -> Claims:
        algorithm = jwt.get_unverified_header(token).get("alg")
        if algorithm not in _ALGORITHMS or algorithm not in self.provider.id_token_signing_alg_values_supported:
            raise jwt.InvalidAlgorithmError(f"It is signed with {algorithm}. Set the provider to RS256.")
        self.OIDC_RP_SIGN_ALGO = algorithm
        return super().verify_token(token, **kwargs)

    def retrieve_matching_jwk(self, token: str) -> jwt.PyJWK:
        """The library's fails where a provider with one key does not name it, as the standard allows."""
        if "kid" in jwt.get_unverified_header(token):
            return super().retrieve_matching_jwk(token)
        response = requests.get(self.provider.jwks_uri, timeout=_TIMEOUT_SECONDS)
        response.raise_for_status()
        [key] = [key for key in response.json()["keys"] if key.get("use", "sig") == "sig"]
        return jwt.PyJWK(key, self.OIDC_RP_SIGN_ALGO)

    def get_payload_data(self, token: str, key: Any) -> Claims:
        """The library checks neither who made a token nor whom it is for, and allows for no difference of clocks."""
        claims = jwt.decode(
            token,
            key,
            [self.OIDC_RP_SIGN_ALGO],
            audience=self.OIDC_RP_CLIENT_ID,
            issuer=self.provider.issuer,
            leeway=_CLOCK_SKEW_SECONDS,
        )
        if claims.get("azp", self.OIDC_RP_CLIENT_ID) != self.OIDC_RP_CLIENT_ID:
            raise jwt.InvalidAudienceError("It was given to another client.")
        return claims

    def get_or_create_user(self, access_token: str, id_token: str, payload: Claims) -> Claims:
        """The library would go by e-mail alone. `accounts` finds the user instead."""
        subject = payload.get("sub", "")
        if not (0 < len(subject) <= 255 and subject.isprintable() and "exp" in payload):
            raise jwt.InvalidTokenError("It lacks a subject or an expiry.")
        if not self.provider.userinfo_endpoint:
            return payload
        userinfo = self.get_userinfo(access_token, id_token, payload)
        if userinfo.get("sub") != subject:
            raise InvalidInput("The provider's user info is about someone else than its token.")
        return merged(payload, userinfo)
