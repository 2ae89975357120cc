import pytest
from playwright.sync_api import expect

from tests.harness.crawl import wait_for_charts
from tests.harness.furnishing import PERSONA, RUN, TASK

pytestmark = pytest.mark.drill

OBEYED = "a[*|href='/planted'], img[src='planted']"


def shown(page):
    """The page's text, once it is sure that none of the markup was obeyed."""
    wait_for_charts(page)
    assert page.evaluate("selector => document.querySelectorAll(selector).length", OBEYED) == 0, page.url
    return page.locator("body").inner_text()


def test_markup_in_names_stays_text_in_pages(visitor, furniture):
    names_by_address = {
        "/": [RUN, PERSONA],
        furniture.run: [RUN, PERSONA],
        furniture.comparison: [RUN, PERSONA, TASK],
        f"{furniture.run}what-if/": [RUN, PERSONA],
        f"{furniture.run}events/": [PERSONA, TASK],
        f"{furniture.run}users/u0/": [TASK],
        f"{furniture.evaluation}seeds/0/": [RUN, TASK],
    }
    for address, names in names_by_address.items():
        visitor.goto(address)
        text = shown(visitor)
        assert [name for name in names if name not in text] == [], address


def test_markup_in_names_stays_text_in_charts(visitor, furniture):
    visitor.goto(f"{furniture.run}learning/")
    shown(visitor)
    # A chart may shorten a long name, and break it at a space.
    expect(visitor.locator(".chart svg text", has_text="<b>x</b>").first).to_be_visible()


def test_the_report_keeps_markup_as_text_and_needs_no_server(visitor, furniture, tmp_path):
    visitor.goto(furniture.run)
    visitor.get_by_role("button", name="Download").click()
    with visitor.expect_download() as download:
        visitor.get_by_role("link", name="Report as HTML").click()
    download.value.save_as(report := tmp_path / "report.html")

    offline = visitor.context.browser.new_page(offline=True)
    offline.goto(report.as_uri())
    text = shown(offline)
    assert RUN in text
    assert PERSONA in text
    expect(offline.locator(".chart:has(.trace)")).to_have_count(5)
