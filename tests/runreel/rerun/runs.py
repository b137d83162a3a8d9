"""Records and reruns a function in this process, behind the real proxy. It is given the proxy's variables."""

from dataclasses import dataclass

from runreel import EventRecorder
from runreel.proxy.server import Proxy
from runreel.rerun.answering import Answerer
from runreel.rerun.noise import Noise
from runreel.rerun.recorded import Recording


@dataclass
class Outcome:
    # What the function returned, or raised.
    result: object
    report: str
    savings: str
    warnings: list[str]
    log: str
    # What reached the model.
    sent: list[dict]


class Runs:
    def __init__(self, script):
        self._script = script
        self.last = ""

    def record(self, agent, *replies):
        self._script.replies[:] = replies
        with EventRecorder() as recorder, Proxy(recorder) as proxy:
            result = agent(proxy.environment)
        assert self._script.replies == []
        self.last = str(recorder.path)
        return result

    def rerun(self, agent, *live_replies, run=None, upto=None, retry=False, noise=(), **options):
        self._script.replies[:], self._script.requests[:] = live_replies, []
        recording = Recording(str(run or self.last), Noise(noise), **options)
        answerer = Answerer(recording, None if upto is None else recording.cut_at(upto, retry))
        with EventRecorder() as recorder, Proxy(recorder, answerer, offline=upto is None) as proxy:
            try:
                result = agent(proxy.environment)
            except Exception as error:
                result = error
        told = answerer.describe(), answerer.report.savings(), recording.warnings
        return Outcome(result, *told, str(recorder.path), list(self._script.requests))

    def seq_of_reply(self, number):
        return Recording(self.last, Noise()).calls[number - 1].replied[1]
