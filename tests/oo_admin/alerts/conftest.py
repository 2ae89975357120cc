import pytest

from tests.harness.receivers import MailServer, Webhook


@pytest.fixture
def mail(settings):
    with MailServer() as server:
        settings.OO_EMAIL_URL, settings.OO_EMAIL_FROM = server.url, "oO Admin <oo@example.com>"
        yield server


@pytest.fixture
def webhook():
    with Webhook() as receiver:
        yield receiver
