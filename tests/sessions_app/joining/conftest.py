import pytest

from tests.mailbox import Mailbox


@pytest.fixture
def mailbox(settings):
    with Mailbox() as mailbox:
        settings.EMAIL_BACKEND = "django.core.mail.backends.smtp.EmailBackend"
        settings.EMAIL_HOST, settings.EMAIL_PORT = "127.0.0.1", mailbox.port
        settings.RUNREEL_PUBLIC_URL = "http://runreel.example.com"
        yield mailbox
