"""One test that is marked `runreel`: recorded with `--runreel-record`, and otherwise answered from its recording."""

import os
import shutil
import tempfile
import threading
import warnings
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path

import pytest

from runreel.errors import RunreelError
from runreel.proxy.responding import Call, Forward, Serve
from runreel.proxy.server import Proxy
from runreel.recording.base_recorder import BaseRecorder
from runreel.recording.log import EventLog, log_path
from runreel.rerun.answering import Answerer
from runreel.rerun.clients import pointed_at, with_variables
from runreel.rerun.noise import Noise
from runreel.rerun.recorded import FOLDERS_FIELD, Recording
from runreel.schema.ansi import printable
from runreel.schema.events import MAX_NAME_LENGTH
from runreel.schema.values import Record

_RECORDED = pytest.StashKey[set[Path]]()
_AGAIN = "If the change is meant, record the test again with --runreel-record."
_NO_CALLS = "No model call came through Runreel's proxy. Is the client given a base URL of its own inside the test?"


class _LogOnly(BaseRecorder):
    """A test's run is uploaded nowhere, and a rerun of it is not even written."""

    def __init__(self, log: EventLog | None) -> None:
        super().__init__()
        self.log = log

    def _write(self, event_type: str, /, **fields: object) -> Record | None:
        return self.log.emit(event_type, **fields) if self.log else None


class MarkedTest:
    def __init__(self, item: pytest.Item, marker: pytest.Mark) -> None:
        self._item, self._stack, self._lock = item, ExitStack(), threading.Lock()
        self._answerer: Answerer | None = None
        self._here: object = None
        with _as_failure(), ExitStack() as stack:
            self._path, self._noise = _arguments_of(item, marker)
            # Of tests that share a recording, the first makes it.
            is_made = self._path in item.config.stash.setdefault(_RECORDED, set())
            log = None
            if item.config.getoption("--runreel-record") and not is_made:
                folder = stack.enter_context(tempfile.TemporaryDirectory(prefix="runreel-"))
                log = stack.enter_context(EventLog(self._path.stem[:MAX_NAME_LENGTH], folder))
            elif not self._path.is_file():
                raise RunreelError(f"There is no recording at {self._path}. Make it with --runreel-record.")
            self._recorder = _LogOnly(log)
            self._proxy = stack.enter_context(Proxy(self._recorder, None if log else self._answer, offline=not log))
            keys = {} if log else self._loaded().missing_keys(os.environ)
            stack.enter_context(with_variables(self._proxy.environment | keys))
            self._stack = stack.pop_all()

    def close(self) -> None:
        self._stack.close()

    @contextmanager
    def running(self) -> Iterator[None]:
        """Around the test itself, once its fixtures are there."""
        self._recorder.describe(title=self._item.name, metadata={"cwd": str(Path.cwd()), FOLDERS_FIELD: self._folders})
        with _as_failure():
            answerer = None if self._recorder.log else self._loaded()
        try:
            with pointed_at(self._proxy):
                yield
        except (Exception, pytest.fail.Exception) as error:
            # A difference is the likelier cause. Calls that were never made are only an effect.
            if answerer and answerer.report.findings:
                raise _failure(f"{self._verdict(answerer)}\nThe test then raised {error!r:.300}") from None
            if self._recorder.log and self._proxy.calls and not self._path.exists():
                self._keep(self._recorder.log)
            raise
        if answerer and (verdict := self._verdict(answerer)):
            raise _failure(verdict)
        if self._recorder.log:
            if not self._proxy.scribe.counts:
                raise _failure(_NO_CALLS)
            self._keep(self._recorder.log)

    @property
    def _folders(self) -> dict[str, str]:
        made = getattr(self._item, "funcargs", {}).get("tmp_path")
        return {"root": str(self._item.config.rootpath)} | ({"tmp_path": str(made)} if made else {})

    def _loaded(self) -> Answerer:
        """Again if the fixtures have made a folder since, unless a call has been answered."""
        with self._lock:
            here = (Path.cwd(), self._folders)
            if self._answerer is None or (here != self._here and not self._answerer.report.reused):
                recording = Recording(str(self._path), self._noise, folders=self._folders)
                for warning in recording.warnings if self._answerer is None else ():
                    warnings.warn(f"{self._path.name}: {warning}", stacklevel=1)
                self._answerer, self._here = Answerer(recording), here
            return self._answerer

    def _answer(self, call: Call) -> Serve | Forward:
        assert self._answerer
        return self._answerer(call)

    def _verdict(self, answerer: Answerer) -> str:
        found = answerer.describe()
        advice = _AGAIN if self._proxy.calls else _NO_CALLS
        return found and f"The test does not go as {self._path} did.\n{found}\n{advice}"

    def _keep(self, log: EventLog) -> None:
        self._proxy.flush()
        self._recorder.finish()
        self._path.parent.mkdir(parents=True, exist_ok=True)
        shutil.copyfile(log.path, self._path)
        self._item.config.stash[_RECORDED].add(self._path)
        for call in Recording(str(self._path), self._noise).calls:
            if call.flaw and not call.is_optional:
                warnings.warn(f"{self._path.name} cannot be rerun: the reply to {call} {call.flaw}.", stacklevel=1)


def _arguments_of(item: pytest.Item, marker: pytest.Mark) -> tuple[Path, Noise]:
    if len(marker.args) > 1 or marker.kwargs.keys() - {"path", "noise"}:
        raise RunreelError("The runreel mark takes a path, and a list of patterns as `noise`.")
    noise = marker.kwargs.get("noise", ())
    name = ".".join([item.path.stem, *item.nodeid.split("::")[1:]])
    given = next(iter(marker.args), marker.kwargs.get("path")) or Path("runs", log_path(name).name)
    beside, in_root = item.path.parent / given, item.config.rootpath / given
    path = in_root if in_root.exists() and not beside.exists() else beside
    return path, Noise([noise] if isinstance(noise, str) else noise)


def _failure(message: str) -> BaseException:
    return pytest.fail.Exception(printable(message), pytrace=False)


@contextmanager
def _as_failure() -> Iterator[None]:
    try:
        yield
    except RunreelError as error:
        raise _failure(str(error)) from None
