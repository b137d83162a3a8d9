from events_app.api.socket import ReplaySocket
from events_app.reading.replay import Replay
from sharing_app.access import access_link, preview, replay_of


class ShareSocket(ReplaySocket):
    def open_replay(self) -> Replay:
        if which := self.query.get("preview"):
            return preview(self.caller(), self.session_name, which)
        return replay_of(access_link(self.session_name, self.query.get("key", "")))
