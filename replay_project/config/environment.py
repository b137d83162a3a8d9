"""The parts of the settings that differ between a laptop and a production deployment."""

import os
import secrets
import sys
import tempfile
from contextlib import suppress
from pathlib import Path
from typing import Any

import environ
import platformdirs

env = environ.Env()

# More would only queue for SQLite's one writer.
_MOST_INGEST_PROCESSES = 3
_SQLITE_PRAGMAS = (
    # With the default 4 KB page, a row of 2 to 4 KB would take a page to itself.
    "page_size=16384",
    "journal_mode=WAL",
    # Up to 16 MB a connection. With the default 2 MB, a large batch writes the same index pages again and again.
    "cache_size=-16000",
    # An event is acknowledged only once it would survive a power cut.
    "synchronous=FULL",
    # Deleted and scrubbed text is overwritten, not left in free pages.
    "secure_delete=ON",
)


def text(name: str) -> str:
    """Unlike `env.str`, it does not take a value that begins with $ for the name of another variable."""
    return os.environ.get(name, "").strip()


def data_dir() -> Path:
    folder = Path(env.str("RUNREEL_DATA_DIR", "") or platformdirs.user_data_dir("runreel")).expanduser().resolve()
    folder.mkdir(mode=0o700, parents=True, exist_ok=True)
    return folder


def secret_key(folder: Path) -> str:
    if key := env.str("RUNREEL_SECRET_KEY", ""):
        return key
    path = folder / "secret_key"
    if not path.exists():
        # Linking a finished file means that two first starts at once agree on one key.
        with tempfile.NamedTemporaryFile("w", dir=folder) as draft, suppress(FileExistsError):
            draft.write(secrets.token_urlsafe(48))
            draft.flush()
            os.fsync(draft.fileno())
            os.link(draft.name, path)
    return path.read_text().strip()


def pool_size() -> int:
    return env.int("RUNREEL_DB_POOL_SIZE", 16)


def database(folder: Path) -> dict[str, Any]:
    url = env.str("DATABASE_URL", "")
    default = {"ENGINE": "django.db.backends.sqlite3", "NAME": folder / "runreel.db"}
    config: dict[str, Any] = env.db_url_config(url) if url else default
    if "sqlite" in config["ENGINE"]:
        config["CONN_MAX_AGE"] = None
        pragmas = ";".join(f"PRAGMA {pragma}" for pragma in _SQLITE_PRAGMAS)
        options: dict[str, Any] = {"transaction_mode": "IMMEDIATE", "timeout": 30, "init_command": pragmas}
    else:
        # The pool's pauses between attempts to reconnect double, so it must start afresh to notice an outage's end.
        pool = {"min_size": 1, "max_size": pool_size(), "timeout": 5, "reconnect_timeout": 3}
        options = {"pool": pool, "connect_timeout": 5}
    return {**config, "OPTIONS": options | config.get("OPTIONS", {}), "CONN_HEALTH_CHECKS": True}


def ingest_processes(folder: Path) -> int:
    """None unasked on PostgreSQL, where each would hold a connection and more servers do the same job."""
    if sys.platform == "win32":
        return 0
    cores = len(os.sched_getaffinity(0)) if sys.platform == "linux" else os.cpu_count() or 1
    is_worthwhile = cores > 1 and "sqlite" in database(folder)["ENGINE"]
    return max(0, env.int("RUNREEL_INGEST_PROCESSES", min(cores, _MOST_INGEST_PROCESSES) * is_worthwhile))


def channel_layer(redis_url: str) -> dict[str, Any]:
    if not redis_url:
        return {"BACKEND": "channels.layers.InMemoryChannelLayer"}
    hosts = [{"address": redis_url, "socket_connect_timeout": 2}]
    return {"BACKEND": "channels_redis.pubsub.RedisPubSubChannelLayer", "CONFIG": {"hosts": hosts, "prefix": "runreel"}}


def cache(redis_url: str) -> dict[str, Any]:
    if not redis_url:
        return {"BACKEND": "django.core.cache.backends.locmem.LocMemCache"}
    options = {"socket_connect_timeout": 1, "socket_timeout": 1}
    return {"BACKEND": "django.core.cache.backends.redis.RedisCache", "LOCATION": redis_url, "OPTIONS": options}


def blob_storage(folder: Path) -> dict[str, Any]:
    bucket = env.str("RUNREEL_S3_BUCKET", "")
    if not bucket:
        return {"BACKEND": "events_app.storage.folder.DurableFolder", "OPTIONS": {"location": folder / "blobs"}}
    from botocore.config import Config

    endpoint = env.str("RUNREEL_S3_ENDPOINT_URL", "") or None
    client_config = Config(
        signature_version="s3v4",
        s3={"addressing_style": "path" if endpoint else "auto"},
        # Some S3-compatible servers reject the checksums that boto3 sends by default.
        request_checksum_calculation="when_required",
        response_checksum_validation="when_required",
        connect_timeout=3,
        read_timeout=20,
        max_pool_connections=50,
        retries={"max_attempts": 1},
    )
    options = {
        "bucket_name": bucket,
        "endpoint_url": endpoint,
        "region_name": env.str("RUNREEL_S3_REGION", "us-east-1"),
        "access_key": env.str("RUNREEL_S3_ACCESS_KEY_ID", "") or None,
        "secret_key": env.str("RUNREEL_S3_SECRET_ACCESS_KEY", "") or None,
        "location": env.str("RUNREEL_S3_PREFIX", ""),
        "client_config": client_config,
    }
    return {"BACKEND": "events_app.storage.bucket.Bucket", "OPTIONS": options}
