"""Finds the console's pages by following links, so that a new page is tested without being listed."""

from collections import deque
from urllib.parse import urlsplit

from django.urls import resolve
from playwright.sync_api import expect

PATIENCE = 60_000


def crawl(page, *starts):
    """Opens `starts`, then one page of each route that links lead to, and yields each address."""
    waiting, seen = deque(starts), {_route(address) for address in starts}
    while waiting:
        address = waiting.popleft()
        if not _is_page(page, address):
            continue
        page.goto(address)
        wait_for_charts(page)
        for link in page.evaluate("[...document.links].filter(a => a.origin == origin).map(a => a.href)"):
            if (route := _route(link)) not in seen:
                seen.add(route)
                waiting.append(link)
        yield address


def wait_for_charts(page):
    expect(page.locator(".chart:not(:has(.main-svg))")).to_have_count(0, timeout=PATIENCE)


def _route(address):
    return resolve(urlsplit(address).path).route


def _is_page(page, address):
    """As against a download."""
    response = page.request.get(address)
    assert response.ok, f"The link to {address} gives {response.status}."
    headers = response.headers
    return "text/html" in headers["content-type"] and "attachment" not in headers.get(
        "content-disposition", ""
    )
