"""An alert as an email, and as JSON for a webhook."""

from email.message import EmailMessage
from email.policy import SMTP
from email.utils import format_datetime, make_msgid, parseaddr
from html import escape
from typing import Any

from django.conf import settings
from django.utils.text import Truncator

from oo_admin.alerts.models import Alert

# Slack refuses a section that is longer.
_SECTION_LENGTH = 3000


def as_email(alert: Alert, address: str) -> EmailMessage:
    message = EmailMessage(SMTP.clone(cte_type="7bit"))
    # The library would decode an encoded word, which can hide a line break.
    message["Subject"] = f"[oO Admin] {alert.subject}".replace("=?", "= ?")
    message["From"] = settings.OO_EMAIL_FROM
    message["To"] = address
    message["Date"] = format_datetime(alert.created_at)
    message["Message-ID"] = make_msgid(domain=parseaddr(settings.OO_EMAIL_FROM)[1].partition("@")[2])
    message["Auto-Submitted"] = "auto-generated"
    message.set_content("\n\n".join(filter(None, [alert.body or alert.subject, _where(alert)])))
    return message


def as_json(alert: Alert) -> dict[str, Any]:
    """Slack shows the blocks, in which plain text can neither ping nor link. Others read `text`."""
    words = "\n".join(filter(None, [alert.subject, alert.body]))
    section = Truncator(_escaped(words)).chars(_SECTION_LENGTH)[:_SECTION_LENGTH]
    blocks = [{"type": "section", "text": {"type": "plain_text", "text": section, "emoji": False}}]
    if where := _escaped(_where(alert)):
        link = f"<{where}|Open in oO Admin>" if settings.OO_PUBLIC_URL else where
        blocks.append({"type": "section", "text": {"type": "mrkdwn", "text": link, "verbatim": True}})
    text = f"{_escaped(words)}\n{where}".strip()
    return {"text": text, "blocks": blocks, "mrkdwn": False, "parse": "none", "unfurl_links": False}


def _escaped(text: str) -> str:
    return escape(text, quote=False)


def _where(alert: Alert) -> str:
    if not alert.path:
        return ""
    return settings.OO_PUBLIC_URL + alert.path if settings.OO_PUBLIC_URL else f"In the console: {alert.path}"
