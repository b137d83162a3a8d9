"""A real SMTP server on loopback, which keeps what it is sent."""

import email
import email.policy
import re

from aiosmtpd.controller import Controller

from tests.running import free_port


class Mailbox:
    def __init__(self, **options):
        self.port, self.mails, self.answer = free_port(), [], "250 OK"
        self._server = Controller(
            self, "127.0.0.1", self.port, server_hostname="localhost", ready_timeout=30, **options
        )

    def __enter__(self):
        self._server.start()
        return self

    def __exit__(self, *error):
        self._server.stop()

    async def handle_DATA(self, server, session, envelope):
        self.mails.append(email.message_from_bytes(envelope.content, policy=email.policy.default))
        return self.answer

    def link(self):
        """That of the last mail."""
        return re.search(r"http\S+", self.mails[-1].get_content())[0]
