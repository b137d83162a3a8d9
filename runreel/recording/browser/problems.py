"""Console errors and failed requests, as Playwright reports them."""

from collections import Counter
from typing import Any

from runreel.recording.passwords import MAYBE_PASSWORD
from runreel.schema.values import Record, present

CONSOLE, REQUESTS = "consoleMessages", "failedRequests"
_MOST_OF_A_KIND = 50
# The request itself is listed.
_ABOUT_A_REQUEST = "Failed to load resource:"
# The page gave up on it, as it does on all of them when it is left.
_CANCELLED = ("net::ERR_ABORTED", "NS_BINDING_ABORTED", "cancelled", "Load request cancelled")


def address(url: str) -> str:
    """A `data:` URL is a whole file."""
    return "(a data URL)" if url.startswith("data:") else url


class Problems:
    def __init__(self) -> None:
        self.count = 0
        self._found: dict[str, list[Record]] = {CONSOLE: [], REQUESTS: []}
        self._left_out: Counter[str] = Counter()

    def note(self, event: str, report: Any, is_withheld: bool) -> None:
        if event == "pageerror":
            self._console(f"Uncaught {report.name or 'error'}: {report.message}", is_withheld)
        elif event == "console":
            if report.type in ("error", "assert") and not report.text.startswith(_ABOUT_A_REQUEST):
                self._console(report.text, is_withheld)
        elif event == "response":
            if report.status >= 400:
                self._request(report.request, is_withheld, status=report.status)
        elif report.failure not in _CANCELLED:
            self._request(report, is_withheld, error=report.failure)

    def fields(self) -> Record:
        notes = {kind: [{"leftOut": count}] for kind, count in self._left_out.items()}
        return {kind: found + notes.get(kind, []) for kind, found in self._found.items() if found}

    def _console(self, text: str, is_withheld: bool) -> None:
        self._add(CONSOLE, {"type": "error", "text": MAYBE_PASSWORD if is_withheld else text})

    def _request(self, request: Any, is_withheld: bool, **outcome: object) -> None:
        url = address(request.url)
        if is_withheld:
            url = "/".join([*url.split("/")[:3], MAYBE_PASSWORD])
        self._add(REQUESTS, present(method=request.method, url=url, **outcome))

    def _add(self, kind: str, problem: Record) -> None:
        self.count += 1
        if len(self._found[kind]) < _MOST_OF_A_KIND:
            self._found[kind].append(problem)
        else:
            self._left_out[kind] += 1
