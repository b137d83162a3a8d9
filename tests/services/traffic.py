"""Real recorders and viewers that keep going through a fault, and note what they met."""

import json
import threading
import time
import uuid
from collections import Counter
from contextlib import suppress

from websockets.exceptions import WebSocketException
from websockets.sync.client import connect

from runreel import EventRecorder
from runreel.errors import Unavailable
from runreel.recording.client import Client
from tests.people import png
from tests.running import eventually

_MOST_STEPS = 1200
_STEP_SECONDS = 0.1


def socket_to(server, key, session, after=0, **options):
    url = f"ws://127.0.0.1:{server.port}/ws/session/{session}?after={after}"
    return connect(url, additional_headers={"Authorization": f"Bearer {key}"}, proxy=None, close_timeout=1, **options)


class Viewer(threading.Thread):
    def __init__(self, server, key, session):
        super().__init__(daemon=True)
        self.address, self.session = (server, key, session), session
        self.events, self.cursor, self.connections, self.is_done = [], 0, 0, False
        self.start()

    def run(self):
        while not self.is_done:
            with suppress(OSError, WebSocketException), socket_to(*self.address, self.cursor) as socket:
                self.connections += 1
                self._watch(socket)
            time.sleep(0.1)

    def _watch(self, socket):
        while not self.is_done:
            with suppress(TimeoutError):
                frame = json.loads(socket.recv(0.1))
                self.events += frame["events"]
                self.cursor = frame["lastSeq"]


class Traffic:
    """A recorder on each server, and a viewer of each session on each server."""

    def __init__(self, cluster, folder, monkeypatch):
        self.cluster = cluster
        self.answers = Counter()
        self.last_acknowledged = {}
        self.pictures = {}
        self._is_over = threading.Event()
        monkeypatch.setattr("runreel.recording.client.Client", self._observed_client)
        self.recorders = [
            EventRecorder(str(uuid.uuid4()), server.url, cluster.key, folder=folder, exit_timeout=0)
            for server in cluster.servers
        ]
        self.sessions = [recorder.session_id for recorder in self.recorders]
        pairs = zip(self.recorders, (server.url for server in cluster.servers), strict=True)
        self._agents = [threading.Thread(target=self._work, args=pair, daemon=True) for pair in pairs]
        for agent in self._agents:
            agent.start()
        self.viewers = [Viewer(server, cluster.key, name) for server in cluster.servers for name in self.sessions]

    def _observed_client(self, *arguments, **options):
        client = Client(*arguments, **options)
        send_lines = client.send_lines

        def note(response):
            self.answers[response.status_code, "Retry-After" in response.headers] += 1

        def send_and_note(lines):
            try:
                reply = send_lines(lines)
            except Unavailable:
                self.answers["failed"] += 1
                raise
            self.last_acknowledged[client.url] = time.monotonic()
            return reply

        client._http.event_hooks["response"].append(note)
        client.send_lines = send_and_note
        return client

    def _work(self, recorder, url):
        self.pictures[recorder.session_id] = pictures = []
        recorder.start("Keep going")
        for step in range(_MOST_STEPS):
            # Slower during an outage, so that the steps outlast it; and the recorder's back-off is cut short.
            is_cut_off = step > 0 and time.monotonic() - self.last_acknowledged.get(url, 0) > 1
            if self._is_over.wait(_STEP_SECONDS * (10 if is_cut_off else 1)):
                return
            if is_cut_off:
                recorder.flush(0)
            with recorder.tool("terminal", {"command": f"step {step}"}, call_id=f"call-{step}"):
                recorder.terminal(f"output {step}\n", call_id=f"call-{step}")
            if step % 5 == 0:
                pictures.append(png(seed=f"{recorder.session_id} {step}"))
                recorder.screenshot(pictures[-1])

    def wait_for_refusal(self):
        before = self.answers[503, True]
        eventually(lambda: self.answers[503, True] > before)

    def wait_for_acknowledgements(self, after_seconds=0):
        """Until each server has taken a request that was sent from now on."""
        for _ in range(2):
            since = time.monotonic() + after_seconds
            for server in self.cluster.servers:
                eventually(lambda: self.last_acknowledged.get(server.url, 0) > since, 60)  # noqa: B023
            after_seconds = 0

    def wait_until_flowing(self):
        self.wait_for_acknowledgements()
        seen = [len(viewer.events) for viewer in self.viewers]
        eventually(lambda: all(len(viewer.events) > count for viewer, count in zip(self.viewers, seen, strict=True)))

    def finish(self):
        """The lines that each session's recorder wrote, once all are acknowledged."""
        self._stop_agents()
        for recorder in self.recorders:
            recorder.finish()
            eventually(recorder.flush)
        return {each.session_id: list(map(json.loads, each.path.read_bytes().splitlines())) for each in self.recorders}

    def close(self):
        self._stop_agents()
        for recorder in self.recorders:
            recorder.close()
        for viewer in self.viewers:
            viewer.is_done = True
        for viewer in self.viewers:
            viewer.join()

    def _stop_agents(self):
        self._is_over.set()
        for agent in self._agents:
            agent.join()
