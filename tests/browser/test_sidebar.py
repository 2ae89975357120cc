import pytest
from playwright.sync_api import expect

pytestmark = pytest.mark.drill


def test_the_sidebar_fits_a_laptop_and_keeps_its_place_in_a_lower_window(page):
    page.set_viewport_size({"width": 1280, "height": 800})
    page.goto("/")
    menu, log_out = page.get_by_role("navigation", name="Main"), page.get_by_role("button", name="Log out")
    links = menu.get_by_role("link")
    assert menu.evaluate("menu => menu.scrollHeight <= menu.clientHeight")
    for each in (links.first, links.last, log_out):
        expect(each).to_be_in_viewport(ratio=0.99)

    page.set_viewport_size({"width": 1280, "height": 500})
    expect(links.last).not_to_be_in_viewport()
    menu.get_by_role("link", name="Alerts").click()
    expect(page.get_by_role("heading", level=1)).to_have_text("Alerts")
    for each in (page.locator(".side [aria-current]"), log_out):
        expect(each).to_be_in_viewport(ratio=0.99)

    page.get_by_role("button", name="Settings").click()
    page.get_by_role("link", name="Audit log").click()
    expect(page.get_by_role("heading", level=1)).to_have_text("Audit log")
