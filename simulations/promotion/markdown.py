"""A promotion as a Markdown decision record."""

import re

from django.http import HttpResponse
from django.template.loader import render_to_string
from django.utils.http import content_disposition_header

from simulations.promotion.models import Promotion

MARKDOWN = "text/markdown; charset=utf-8"

# The last character of each match is escaped: inline syntax, bare addresses, and what opens a block.
_SYNTAX = re.compile(r"[\\`*_\[\]<>&|~#$@{}]|:(?=[^\s\d])|www\.|^[-+=](?!\d)|^\d+[.)](?!\d)", re.IGNORECASE)


def as_text(text: str) -> str:
    """One line that renders as the words themselves."""
    return _SYNTAX.sub(lambda found: f"{found[0][:-1]}\\{found[0][-1]}", " ".join(text.split()))


def decision_record(promotion: Promotion) -> str:
    trials = [promotion.evidence.trial] if promotion.evidence else []
    return render_to_string("promotion/decision_record.md", {"promotion": promotion, "trials": trials})


def record_download(promotion: Promotion) -> HttpResponse:
    headers = {"Content-Disposition": content_disposition_header(True, f"decision-{promotion.pk}.md")}
    return HttpResponse(decision_record(promotion), content_type=MARKDOWN, headers=headers)
