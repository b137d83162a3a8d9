"""PostgreSQL, Redis and an S3 server of the tests' own, on loopback, to stop and start at will."""

import json
import os
import shutil
import signal
import subprocess
import tempfile
import uuid
from pathlib import Path

import boto3
import psycopg
import redis
from botocore.config import Config
from botocore.exceptions import BotoCoreError, ClientError

from tests.running import eventually, free_port, missing_service

TOOLS = Path(__file__).parents[2] / ".ci" / "tools" / "bin"


def find(name):
    debian = sorted(Path("/usr/lib/postgresql").glob("*/bin"), reverse=True)
    path = os.pathsep.join(map(str, [os.environ["PATH"], TOOLS, *debian]))
    return shutil.which(name, path=path) or missing_service(f"{name} is not installed; .ci/run installs it")


class Program:
    user = None
    crash_signal = signal.SIGKILL

    def __init__(self, name):
        self.executable = find(name)
        self.folder = Path(tempfile.mkdtemp(prefix=f"runreel-{name}-"))
        self.port = free_port()
        self.process = None

    def __enter__(self):
        try:
            self.start()
        except BaseException:
            self.__exit__()
            raise
        return self

    def __exit__(self, *error):
        self.crash()
        shutil.rmtree(self.folder, ignore_errors=True)

    def start(self):
        if self.process and self.process.poll() is None:
            return
        log = self.folder / "output.log"
        with log.open("a") as output:
            command = [self.executable, *map(str, self.arguments)]
            self.process = subprocess.Popen(command, stdout=output, stderr=output, cwd=self.folder, user=self.user)
        eventually(lambda: self.process.poll() is not None or self._is_up(), 90)
        assert self.process.poll() is None, log.read_text()[-2000:]

    def crash(self):
        if self.process:
            self.process.send_signal(self.crash_signal)
            self.process.wait()

    def _is_up(self):
        try:
            self.probe()
        except (psycopg.OperationalError, redis.RedisError, BotoCoreError, ClientError):
            return False
        return True


class Postgres(Program):
    user = "postgres" if os.geteuid() == 0 else None
    # It and its children quit at once, and the next start recovers from the write-ahead log.
    crash_signal = signal.SIGQUIT

    def __init__(self):
        super().__init__("postgres")
        if self.user:
            shutil.chown(self.folder, self.user)
        initdb = [find("initdb"), "-D", "data", "-U", "postgres", "-A", "trust", "-E", "UTF8", "--no-sync"]
        subprocess.run(initdb, check=True, capture_output=True, cwd=self.folder, user=self.user)
        self.arguments = ["-D", "data", "-p", self.port, "-h", "127.0.0.1", "-k", self.folder]
        self.url = f"postgres://postgres@127.0.0.1:{self.port}/postgres"

    def probe(self):
        psycopg.connect(self.url).close()


class Redis(Program):
    def __init__(self):
        super().__init__("redis-server")
        self.arguments = ["--bind", "127.0.0.1", "--port", self.port, "--appendonly", "yes", "--appendfsync", "always"]
        self.url = f"redis://127.0.0.1:{self.port}"
        self.client = redis.Redis.from_url(self.url)

    def probe(self):
        self.client.ping()

    def has_written(self, text):
        return any(text.encode() in path.read_bytes() for path in self.folder.rglob("*") if path.is_file())


class S3(Program):
    """SeaweedFS. Strangers may read the bucket `open`, and no other."""

    def __init__(self):
        super().__init__("weed")
        self.url = f"http://127.0.0.1:{self.port}"
        self.key_id, self.secret = "tests", uuid.uuid4().hex
        credentials = [{"accessKey": self.key_id, "secretKey": self.secret}]
        identities = [
            {"name": "tests", "credentials": credentials, "actions": ["Admin", "Read", "Write", "List"]},
            {"name": "anonymous", "actions": ["Read:open"]},
        ]
        (self.folder / "s3.json").write_text(json.dumps({"identities": identities}))
        parts = ("master.port", "master.port.grpc", "volume.port", "volume.port.grpc", "filer.port", "filer.port.grpc")
        self.arguments = [
            *("server", "-dir=.", "-ip=127.0.0.1", "-ip.bind=127.0.0.1", "-master.telemetry=false"),
            *("-master.volumeSizeLimitMB=64", "-volume.max=100", "-volume.minFreeSpace=0", "-master.peers=none"),
            *("-s3", "-s3.config=s3.json", "-s3.ip.bind=127.0.0.1", f"-s3.port={self.port}", "-s3.port.iceberg=0"),
            *(f"-{part}={free_port()}" for part in (*parts, "s3.port.grpc")),
            *(f"-{part}.localSocket={self.folder / part}.sock" for part in ("s3", "filer")),
        ]
        config = Config(retries={"max_attempts": 0}, s3={"addressing_style": "path"}, proxies={})
        keys = {"aws_access_key_id": self.key_id, "aws_secret_access_key": self.secret}
        self.client = boto3.client("s3", "us-east-1", endpoint_url=self.url, config=config, **keys)

    def probe(self):
        existing = {bucket["Name"] for bucket in self.client.list_buckets().get("Buckets", ())}
        for name in {"runreel", "open"} - existing:
            self.client.create_bucket(Bucket=name)
        self.client.put_object(Bucket="runreel", Key="up", Body=bytes(4096))
        self.client.get_object(Bucket="runreel", Key="up")["Body"].read()

    def environment(self):
        """With a prefix of its own."""
        return {
            "RUNREEL_S3_BUCKET": "runreel",
            "RUNREEL_S3_PREFIX": uuid.uuid4().hex,
            "RUNREEL_S3_ENDPOINT_URL": self.url,
            "RUNREEL_S3_ACCESS_KEY_ID": self.key_id,
            "RUNREEL_S3_SECRET_ACCESS_KEY": self.secret,
        }
