"""Blobs in S3, or in anything that speaks its protocol."""

import io
import threading
from collections.abc import Iterator
from typing import Any

import botocore
from botocore.config import Config
from botocore.exceptions import ClientError
from django.core.files import File
from storages.backends.s3 import S3Storage


class _ObjectReader(io.RawIOBase):
    """Streams from wherever it was last moved to. The library's own file downloads the whole object first."""

    def __init__(self, client: Any, address: dict[str, str]) -> None:
        self._client, self._address = client, address
        self._body: Any = None
        self._position = 0

    def readable(self) -> bool:
        return True

    def seek(self, offset: int, whence: int = io.SEEK_SET) -> int:
        if whence == io.SEEK_END:
            raise io.UnsupportedOperation("An object is not read from its end.")
        position = offset + (self._position if whence == io.SEEK_CUR else 0)
        if position != self._position:
            self._hang_up()
        self._position = position
        return position

    def read(self, size: int | None = -1) -> bytes:
        if self._body is None:
            wanted = {"Range": f"bytes={self._position}-"} if self._position else {}
            try:
                self._body = self._client.get_object(**self._address, **wanted)["Body"]
            except self._client.exceptions.NoSuchKey:
                raise FileNotFoundError(self._address["Key"]) from None
        data = self._body.read(None if size is None or size < 0 else size)
        self._position += len(data)
        return data

    def close(self) -> None:
        self._hang_up()
        super().close()

    def _hang_up(self) -> None:
        if self._body is not None:
            self._body.close()
        self._body = None


class Bucket(S3Storage):
    """One client serves every thread. The library makes one for each, and under ASGI each request has a new thread."""

    _connecting = threading.Lock()
    _shared: Any = None

    @property
    def connection(self) -> Any:
        with self._connecting:
            self._shared = self._shared or super().connection
        return self._shared

    @property
    def _client(self) -> Any:
        return self.connection.meta.client

    def _address(self, name: str) -> dict[str, str]:
        return {"Bucket": self.bucket_name, "Key": self._normalize_name(name)}

    def _open(self, name: str, mode: str = "rb") -> Any:
        return _ObjectReader(self._client, self._address(name))

    def _save(self, name: str, content: File) -> str:
        content.seek(0)
        self._client.put_object(**self._address(name), Body=content.file)
        return name

    def delete(self, name: str) -> None:
        self._client.delete_object(**self._address(name))

    def files(self) -> Iterator[tuple[str, float]]:
        """Each file's name, and when it was written."""
        prefix = self.location.rstrip("/") + "/" if self.location else ""
        for page in self._client.get_paginator("list_objects_v2").paginate(Bucket=self.bucket_name, Prefix=prefix):
            for item in page.get("Contents", ()):
                yield item["Key"].removeprefix(prefix), item["LastModified"].timestamp()

    def check(self) -> None:
        """Raises if the bucket cannot be used."""
        self._client.head_bucket(Bucket=self.bucket_name)

    def is_public(self, name: str) -> bool:
        """Whether this file can be read with no credentials."""
        config = self.client_config.merge(Config(signature_version=botocore.UNSIGNED))
        stranger = self._create_session().client("s3", self.region_name, endpoint_url=self.endpoint_url, config=config)
        try:
            stranger.head_object(**self._address(name))
        except ClientError:
            return False
        return True
