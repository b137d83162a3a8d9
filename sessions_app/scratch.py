"""Temporary files for what has not been masked yet, encrypted under a key that is only ever in memory."""

import io
import os
import tempfile
from typing import IO, Any, cast

from cryptography.hazmat.primitives.ciphers import Cipher, algorithms, modes
from django.conf import settings
from django.core.files.uploadedfile import UploadedFile
from django.core.files.uploadhandler import FileUploadHandler

IN_MEMORY_BYTES = 512 * 1024
_BLOCK = 16


class _Encrypted(io.RawIOBase):
    """Counter mode, so that any part can be read alone. Each place is written once."""

    def __init__(self) -> None:
        self._file = tempfile.SpooledTemporaryFile(IN_MEMORY_BYTES, dir=str(settings.DATA_DIR))  # noqa: SIM115
        self._algorithm = algorithms.AES(os.urandom(32))

    def readable(self) -> bool:
        return True

    writable = seekable = readable

    def seek(self, offset: int, whence: int = io.SEEK_SET) -> int:
        return self._file.seek(offset, whence)

    def write(self, data: Any) -> int:
        return self._file.write(self._turned(self._file.tell(), data))

    def readinto(self, buffer: Any) -> int:
        data = self._turned(self._file.tell(), self._file.read(len(buffer)))
        buffer[: len(data)] = data
        return len(data)

    def readall(self) -> bytes:
        return self._turned(self._file.tell(), self._file.read())

    def close(self) -> None:
        super().close()
        self._file.close()

    def _turned(self, position: int, data: Any) -> bytes:
        cipher = Cipher(self._algorithm, modes.CTR((position // _BLOCK).to_bytes(_BLOCK))).encryptor()
        cipher.update(bytes(position % _BLOCK))
        return cipher.update(data)


def scratch_file() -> IO[bytes]:
    return cast(IO[bytes], io.BufferedRandom(_Encrypted(), 2**16))


def size_of(file: IO[bytes]) -> int:
    """Leaves the file at its start."""
    size = file.seek(0, io.SEEK_END)
    file.seek(0)
    return size


class ScratchUploads(FileUploadHandler):
    """Django's own handlers would hold a form's file in memory, or write it to disk as it is."""

    chunk_size = 2**20

    def new_file(self, *arguments: Any, **options: Any) -> None:
        super().new_file(*arguments, **options)
        self._file = scratch_file()

    def receive_data_chunk(self, raw_data: bytes, start: int) -> None:
        self._file.write(raw_data)

    def file_complete(self, file_size: int) -> UploadedFile:
        self._file.seek(0)
        return UploadedFile(self._file, self.file_name, self.content_type, file_size)
