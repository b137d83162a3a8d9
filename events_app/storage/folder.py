import os
import tempfile
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

from django.core.files import File
from django.core.files.storage import FileSystemStorage


class DurableFolder(FileSystemStorage):
    """A folder in which a file is whole and on disk before it has its name, as on S3."""

    def get_available_name(self, name: str, max_length: int | None = None) -> str:
        return name

    def files(self) -> Iterator[tuple[str, float]]:
        """Each file's name, and when it was written."""
        for path in Path(self.location).glob("*/*"):
            with suppress(FileNotFoundError):
                yield path.relative_to(self.location).as_posix(), path.stat().st_mtime

    def check(self) -> None:
        """Raises if the folder cannot be used."""
        Path(self.location).mkdir(exist_ok=True)
        with tempfile.TemporaryFile(dir=self.location, buffering=0) as probe:
            probe.write(bytes(4096))

    def _save(self, name: str, content: File) -> str:
        path = Path(self.path(name))
        path.parent.mkdir(parents=True, exist_ok=True)
        with tempfile.NamedTemporaryFile(dir=path.parent, prefix=".draft-", delete=False) as draft:
            draft.writelines(content.chunks())
            draft.flush()
            os.fsync(draft.fileno())
        Path(draft.name).replace(path)
        if os.name == "posix":
            folder = os.open(path.parent, os.O_RDONLY)
            os.fsync(folder)
            os.close(folder)
        return name
