"""A provider in this process, which can be made to answer wrongly. The browser's test has a real one."""

import base64
import hashlib
import json
import time
from urllib.parse import parse_qsl, urlsplit

import jwt
import requests
from cryptography.hazmat.primitives.asymmetric import ec
from django.contrib import auth
from django.test import Client

ISSUER = "https://provider.test/team"
CLIENT_ID, SECRET = "runreel", "a-secret-that-is-long-enough-to-sign-with"


def new_key():
    return ec.generate_private_key(ec.SECP256R1())


def query_of(url):
    return dict(parse_qsl(urlsplit(url).query))


class Provider:
    def __init__(self):
        self.key, self.algorithm, self.headers = new_key(), "ES256", {"kid": "one"}
        self.keys = [jwt.algorithms.ECAlgorithm.to_jwk(self.key.public_key(), as_dict=True) | self.headers]
        self.document = {"issuer": ISSUER, "id_token_signing_alg_values_supported": ["ES256"]}
        self.document |= {f"{name}_endpoint": f"{ISSUER}/{name}" for name in ("authorization", "token", "userinfo")}
        self.document["jwks_uri"] = f"{ISSUER}/keys"
        self.takes_secret_by = "header"
        # Claims over the right ones, where None leaves one out; and answers, or exceptions, by the end of their path.
        self.in_token, self.faults = {}, {}

    def authorize(self, redirect, sub="ada", **claims):
        """What the browser comes back with."""
        self.asked, self.sub, self.userinfo = query_of(redirect["Location"]), sub, {"sub": sub, **claims}
        return {"code": "the-code", "state": self.asked["state"]}

    def sign_in(self, sub="ada", browser=None, next=None, **claims):
        """The callback's response, with `user`: whoever is logged in after it."""
        browser = browser or Client()
        response = browser.get("/sso/start", {"next": next} if next else {})
        if response.status_code == 302:
            response = browser.get("/sso/callback", self.authorize(response, sub, **claims))
        response.user = user_of(browser)
        return response

    def connect(self, browser, sub="ada", **claims):
        return browser.get("/sso/callback", self.authorize(browser.post("/sso/connect"), sub, **claims))

    def send(self, request, **options):
        assert options["timeout"]
        assert request.url.startswith(ISSUER)
        name = request.url.rpartition("/")[2]
        answer = self.faults.get(name) or self._answer(name, request)
        if isinstance(answer, Exception):
            raise answer
        response = requests.Response()
        response.url, response.request = request.url, request
        response.status_code, response._content = answer[0], json.dumps(answer[1]).encode()
        return response

    def _answer(self, name, request):
        if name == "token":
            return self._token(dict(parse_qsl(request.body)), request.headers.get("Authorization", ""))
        if name == "userinfo":
            return 200, self.userinfo
        return 200, {"keys": self.keys} if name == "keys" else self.document

    def _token(self, form, header):
        sent = {"header": base64.b64decode(header[6:]).decode().partition(":")[2], "form": form.get("client_secret")}
        if sent[self.takes_secret_by] != SECRET:
            return 401, {"error": "invalid_client"}
        challenge = base64.urlsafe_b64encode(hashlib.sha256(form["code_verifier"].encode()).digest()).rstrip(b"=")
        if (challenge.decode(), form["redirect_uri"]) != (self.asked["code_challenge"], self.asked["redirect_uri"]):
            return 400, {"error": "invalid_grant"}
        claims = {"iss": self.document["issuer"], "aud": CLIENT_ID, "sub": self.sub, "nonce": self.asked["nonce"]}
        claims |= {"iat": int(time.time()), "exp": int(time.time()) + 300} | self.in_token
        claims = {name: value for name, value in claims.items() if value is not None}
        return 200, {"access_token": "opaque", "id_token": jwt.encode(claims, self.key, self.algorithm, self.headers)}


def user_of(browser):
    user = auth.get_user(browser)
    return user if user.is_authenticated else None


def verified(email):
    return {"email": email, "email_verified": True}
