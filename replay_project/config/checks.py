"""What `serve` and `worker` check before they start. An error stops them; a warning is printed."""

import re
import sqlite3
from collections.abc import Iterator
from email.utils import parseaddr
from typing import NamedTuple, cast
from urllib.parse import urlsplit

from django.conf import settings
from django.core.files.base import ContentFile
from django.core.files.storage import storages
from redis import RedisError, ResponseError

from events_app.db import health
from events_app.ingest.bus import shards
from replay_project.config import login_checks
from replay_project.config.environment import env

_PROBE = "probe"
_SHORTEST_KEY = 32
_OLDEST_REDIS = (6, 2)


class Problem(NamedTuple):
    message: str
    is_error: bool = True


def in_settings() -> Iterator[Problem]:
    yield from _address()
    yield from _backends()
    yield from map(Problem, login_checks.errors())
    yield from (Problem(message, False) for message in login_checks.warnings())
    yield from _mail()
    key = env.str("RUNREEL_SECRET_KEY", "")
    if key and len(key) < _SHORTEST_KEY:
        yield Problem(f"RUNREEL_SECRET_KEY has fewer than {_SHORTEST_KEY} characters, and could be guessed.", False)
    if settings.REDIS_URL and not key:
        yield Problem("RUNREEL_SECRET_KEY is not set, so every server and worker must share one data folder.", False)


def in_services() -> Iterator[Problem]:
    """A service that is merely down is a warning, so that a server can start during an outage."""
    if settings.REDIS_URL:
        yield from _redis()
    if _is_set("S3_BUCKET"):
        yield from _bucket()


def _address() -> Iterator[Problem]:
    public = urlsplit(settings.RUNREEL_PUBLIC_URL)
    if settings.RUNREEL_PUBLIC_URL and (public.scheme not in ("http", "https") or not public.hostname or public.path):
        yield Problem("RUNREEL_PUBLIC_URL must be like https://runreel.example.com, with no path.")
    is_local = public.hostname in (None, "localhost", "127.0.0.1", "::1")
    if public.scheme == "https" and not settings.RUNREEL_BEHIND_PROXY:
        yield Problem(
            "An https RUNREEL_PUBLIC_URL needs a proxy and RUNREEL_BEHIND_PROXY=true, or pages redirect forever."
        )
    if public.scheme == "http" and not is_local:
        yield Problem("RUNREEL_PUBLIC_URL is not https, so keys and passwords cross the network in the clear.", False)
    if settings.DEBUG and not is_local:
        yield Problem("RUNREEL_DEBUG shows settings and recorded data to anyone who causes an error. Switch it off.")


def _backends() -> Iterator[Problem]:
    engine = str(settings.DATABASES["default"]["ENGINE"]).rpartition(".")[2]
    if engine not in ("sqlite3", "postgresql"):
        yield Problem("DATABASE_URL must begin with postgres:// or sqlite://.")
    if health.is_too_old():
        yield Problem(f"Runreel needs SQLite 3.35 or later, and this Python has {sqlite3.sqlite_version}.")
    if settings.REDIS_URL and urlsplit(settings.REDIS_URL).scheme not in ("redis", "rediss", "unix"):
        yield Problem("REDIS_URL must begin with redis://, rediss:// or unix://.")
    if settings.RUNREEL_BUS and not settings.REDIS_URL:
        yield Problem("RUNREEL_BUS needs REDIS_URL.")
    if settings.REDIS_URL and engine == "sqlite3":
        yield Problem("REDIS_URL is set without PostgreSQL, so every server and worker must be on this machine.", False)
    s3 = {name for name in ("BUCKET", "ENDPOINT_URL", "ACCESS_KEY_ID", "SECRET_ACCESS_KEY") if _is_set(f"S3_{name}")}
    if s3 and "BUCKET" not in s3:
        yield Problem(f"RUNREEL_S3_{min(s3)} is set without RUNREEL_S3_BUCKET, so files would go to the data folder.")
    if ("ACCESS_KEY_ID" in s3) != ("SECRET_ACCESS_KEY" in s3):
        yield Problem("Set both RUNREEL_S3_ACCESS_KEY_ID and RUNREEL_S3_SECRET_ACCESS_KEY, or neither.")
    if settings.REDIS_URL and not s3:
        yield Problem("RUNREEL_S3_BUCKET is not set, so every server and worker must share one data folder.", False)


def _mail() -> Iterator[Problem]:
    if not settings.EMAIL_HOST:
        if _is_set("EMAIL_URL"):
            yield Problem(
                "RUNREEL_EMAIL_URL must be like smtp+tls://USER:PASSWORD@HOST:PORT, or begin with smtp+ssl:// or "
                "smtp://. Percent-encode the user and the password."
            )
        return
    if not all(parseaddr(settings.DEFAULT_FROM_EMAIL)[1].rpartition("@")):
        yield Problem("RUNREEL_EMAIL_FROM must be an address, such as `Runreel <runreel@example.com>`.")
    if not settings.RUNREEL_PUBLIC_URL:
        yield Problem("Without RUNREEL_PUBLIC_URL, links in mail lead to the address that `serve` prints.", False)
    is_encrypted = settings.EMAIL_USE_TLS or settings.EMAIL_USE_SSL
    if not is_encrypted and settings.EMAIL_HOST not in ("localhost", "127.0.0.1", "::1"):
        yield Problem("RUNREEL_EMAIL_URL has no TLS, so links to accounts cross the network in the clear.", False)


def _is_set(name: str) -> bool:
    return bool(env.str(f"RUNREEL_{name}", ""))


def _redis() -> Iterator[Problem]:
    try:
        version = str(shards.client().info("server").get("redis_version", ""))
    except RedisError as error:
        yield Problem(f"Redis cannot be reached (check REDIS_URL): {error}", False)
        return
    if version and tuple(map(int, re.findall("[0-9]+", version)[:2])) < _OLDEST_REDIS:
        yield Problem(f"Runreel needs Redis 6.2 or later, and REDIS_URL names {version}.")
    if not settings.RUNREEL_BUS:
        return
    try:
        config = shards.client().config_get("append*") | shards.client().config_get("maxmemory*")
    except ResponseError:
        yield Problem("Redis does not show its settings. The bus needs `appendonly yes` and `noeviction`.", False)
        return
    if config.get("appendonly") != "yes":
        yield Problem("RUNREEL_BUS needs `appendonly yes` in Redis, or a restart loses acknowledged events.")
    elif config.get("appendfsync") != "always":
        yield Problem("Without `appendfsync always` in Redis, a power cut can lose acknowledged events.", False)
    if config.get("maxmemory") != "0" and config.get("maxmemory-policy") != "noeviction":
        yield Problem("RUNREEL_BUS needs `maxmemory-policy noeviction` in Redis, or it can drop what the bus holds.")


def _bucket() -> Iterator[Problem]:
    # boto3 is large, and is loaded only where it is used.
    from botocore.exceptions import BotoCoreError, ClientError

    from events_app.storage.bucket import Bucket

    bucket = cast(Bucket, storages["default"])
    try:
        bucket.check()
        bucket.save(_PROBE, ContentFile(b"Runreel checks that it can write this, and that strangers cannot read it.\n"))
        if bucket.is_public(_PROBE):
            yield Problem("Anyone can read RUNREEL_S3_BUCKET without credentials. Make it private.")
    except ClientError as error:
        is_refusal = error.response["ResponseMetadata"]["HTTPStatusCode"] < 500
        yield Problem(f"RUNREEL_S3_BUCKET cannot be used (check its name, region and keys): {error}", is_refusal)
    except (BotoCoreError, ValueError) as error:
        yield Problem(f"RUNREEL_S3_BUCKET cannot be reached: {error}", isinstance(error, ValueError))
