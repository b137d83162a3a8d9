"""The product's settings, in a throwaway data folder. TEST_DATABASE_URL moves the suite to PostgreSQL."""

import atexit
import os
import shutil
import tempfile

for name in [name for name in os.environ if name.startswith("RUNREEL_") or name in ("DATABASE_URL", "REDIS_URL")]:
    del os.environ[name]
os.environ["RUNREEL_DATA_DIR"] = tempfile.mkdtemp(prefix="runreel-tests-")
os.environ["DATABASE_URL"] = os.environ.get("TEST_DATABASE_URL", "")
atexit.register(shutil.rmtree, os.environ["RUNREEL_DATA_DIR"], ignore_errors=True)

from replay_project.settings import *  # noqa: E402, F403
from replay_project.settings import DATA_DIR, DATABASES  # noqa: E402

if "sqlite" in DATABASES["default"]["ENGINE"]:
    DATABASES["default"]["TEST"] = {"NAME": str(DATA_DIR / "test.db")}
PASSWORD_HASHERS = ["django.contrib.auth.hashers.MD5PasswordHasher"]
