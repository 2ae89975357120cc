import socket
import ssl
import subprocess

import pytest
from aiosmtpd.smtp import AuthResult

from oo_admin import environment
from oo_admin.alerts import transports
from oo_admin.alerts.models import Alert
from oo_admin.alerts.services import raise_alert
from oo_admin.alerts.transports import NotSent, send
from tests.harness.policy_service import HANG, Reply
from tests.harness.receivers import MailServer

ALERT = Alert(subject="It fell", body="By −0.04.", path="/nightly/1/")


def test_an_email_links_to_the_public_address(mail, settings):
    settings.OO_PUBLIC_URL = "https://oo.example.com"
    send(ALERT, "email", "ann@example.com")
    [message] = mail.messages
    assert message.get_content().splitlines() == ["By −0.04.", "", "https://oo.example.com/nightly/1/"]
    assert (message["From"], message["To"]) == ("oO Admin <oo@example.com>", "ann@example.com")


@pytest.mark.django_db
@pytest.mark.parametrize(
    "subject",
    [
        "x\r\nBcc: eve@example.com",
        "x\u2028\x00Bcc: eve@example.com",
        "=?utf-8?q?x=0D=0ABcc:_eve@example.com?=",
    ],
)
def test_a_subject_cannot_add_a_header(mail, subject):
    raise_alert("key", "failed", subject, "", "")
    send(Alert.objects.get(), "email", "ann@example.com")
    assert mail.envelopes == [["ann@example.com"]]
    assert "Bcc" not in mail.messages[0]
    assert "eve@example.com" in mail.messages[0]["Subject"]


def test_users_text_can_neither_ping_nor_link_in_slack(webhook, settings):
    settings.OO_PUBLIC_URL = "https://oo.example.com"
    send(
        Alert(subject="<!channel> & <https://example.com|x>", body="<" * 3000, path="/"),
        "webhook",
        webhook.url,
    )
    [body] = webhook.accepted
    words, link = (block["text"] for block in body["blocks"])
    assert body["text"].startswith("&lt;!channel&gt; &amp; &lt;https://example.com|x&gt;")
    assert (words["type"], len(words["text"])) == ("plain_text", 3000)
    assert "<" not in words["text"] + body["text"]
    assert link["text"] == "<https://oo.example.com/|Open in oO Admin>"


@pytest.mark.parametrize(
    ("reply", "cause"),
    [
        (Reply(410, b"channel_is_archived"), "status 410: channel_is_archived"),
        (Reply(302, b"", {"Location": "/elsewhere"}), "Redirects are not followed"),
    ],
)
def test_a_webhook_that_refuses_says_why(webhook, reply, cause):
    webhook.reply = reply
    with pytest.raises(NotSent, match=cause):
        send(ALERT, "webhook", webhook.url)


def test_a_host_that_left_the_allow_list_is_not_called(webhook, settings):
    settings.OO_ALLOWED_OUTBOUND_HOSTS = ["localhost"]
    with pytest.raises(NotSent, match="OO_ALLOWED_OUTBOUND_HOSTS"):
        send(ALERT, "webhook", webhook.url)
    assert not webhook.calls


def test_a_mail_server_that_refuses_says_why(mail):
    mail.reply = "452 Mailbox full"
    with pytest.raises(NotSent, match="452 Mailbox full"):
        send(ALERT, "email", "ann@example.com")


def test_silent_servers_are_given_up(webhook, settings, monkeypatch):
    monkeypatch.setattr(transports, "SECONDS", 0.1)
    webhook.reply = HANG
    with socket.create_server(("127.0.0.1", 0)) as silent:
        settings.OO_EMAIL_URL = f"smtp://127.0.0.1:{silent.getsockname()[1]}"
        for channel, address in [("email", "ann@example.com"), ("webhook", webhook.url)]:
            with pytest.raises(NotSent, match="did not answer in time"):
                send(ALERT, channel, address)


@pytest.mark.filterwarnings("ignore:Session.login_data")
def test_a_password_goes_only_to_a_server_whose_certificate_is_trusted(settings, tmp_path, monkeypatch):
    key, certificate = tmp_path / "key", tmp_path / "certificate"
    request = "openssl req -x509 -nodes -newkey ec -pkeyopt ec_paramgen_curve:P-256 -subj /CN=test"
    files = ["-addext", "subjectAltName=IP:127.0.0.1", "-keyout", key, "-out", certificate]
    subprocess.run([*request.split(), *files], check=True, capture_output=True)
    context = ssl.create_default_context(ssl.Purpose.CLIENT_AUTH)
    context.load_cert_chain(certificate, key)
    logins = []

    def let_in(server, session, envelope, mechanism, login):
        logins.append(tuple(login))
        return AuthResult(success=True)

    with MailServer(tls_context=context, authenticator=let_in, auth_required=True) as server:
        settings.OO_EMAIL_URL = f"smtp+tls://oo:p%40ss@127.0.0.1:{server.port}"
        settings.OO_EMAIL_FROM = "oo@example.com"
        with pytest.raises(NotSent, match="certificate"):
            send(ALERT, "email", "ann@example.com")
        monkeypatch.setenv("SSL_CERT_FILE", str(certificate))
        send(ALERT, "email", "ann@example.com")
    assert (logins, len(server.messages)) == ([(b"oo", b"p@ss")], 1)


@pytest.mark.filterwarnings("ignore:Session.login_data")
@pytest.mark.parametrize(("typed", "lacking"), [("pä€s", "LOGIN"), ("p%C3%A4%E2%82%ACs", "PLAIN")])
def test_a_password_outside_ascii_is_sent_as_utf8(settings, typed, lacking):
    def let_in(server, session, envelope, mechanism, login):
        return AuthResult(success=tuple(login) == (b"oo", "pä€s".encode()), handled=False)

    with MailServer(authenticator=let_in, auth_require_tls=False, auth_exclude_mechanism=[lacking]) as server:
        settings.OO_EMAIL_FROM = "oo@example.com"
        settings.OO_EMAIL_URL = f"smtp://oo:{typed}@127.0.0.1:{server.port}"
        send(ALERT, "email", "ann@example.com")
        settings.OO_EMAIL_URL = f"smtp://oo:ö@127.0.0.1:{server.port}"
        with pytest.raises(NotSent, match="refused the user or password"):
            send(ALERT, "email", "ann@example.com")
    assert len(server.messages) == 1


@pytest.mark.parametrize(
    ("url", "sender", "named"),
    [
        ("http://oo:s3cr3t@localhost", "oo@example.com", "OO_EMAIL_URL"),
        ("smtp://localhost", "", "OO_EMAIL_FROM"),
    ],
)
def test_a_bad_mail_setting_is_named_without_its_password(monkeypatch, url, sender, named):
    monkeypatch.setenv("OO_EMAIL_URL", url)
    monkeypatch.setenv("OO_EMAIL_FROM", sender)
    with pytest.raises(environment.BadSetting, match=named) as refusal:
        environment.email()
    assert "s3cr3t" not in str(refusal.value)
