"""Checking where an alert may go. No message repeats a URL, which is a secret."""

from urllib.parse import urlsplit

import httpx
from django.core.exceptions import ValidationError
from django.core.validators import validate_email

from oo_admin.errors import InvalidInput
from oo_admin.outbound import HostNotAllowed, check_host


def check_email(address: str) -> str:
    try:
        validate_email(address)
    except ValidationError:
        raise InvalidInput({"": "Enter one email address, or a URL that starts with https://."}) from None
    if not (address.isascii() and address.isprintable()) or '"' in address:
        raise InvalidInput({"": "Write the address in ASCII, without quotes."})
    return address.lower()


def check_url(text: str) -> str:
    try:
        url = httpx.URL(text)
        usable = url.scheme in ("http", "https") and url.host and urlsplit(text).port != 0 and " " not in text
    except (httpx.InvalidURL, ValueError):
        usable = False
    if not usable:
        raise InvalidInput({"": "Enter a whole URL, such as https://hooks.slack.com/services/…"})
    try:
        check_host(url.host)
    except HostNotAllowed as error:
        raise InvalidInput({"": str(error)}) from None
    return text
