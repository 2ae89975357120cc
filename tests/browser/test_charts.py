import pytest
from playwright.sync_api import expect

from tests.harness.crawl import wait_for_charts
from tests.harness.programs import wait_until

pytestmark = pytest.mark.drill

FITS = """[...document.querySelectorAll(".chart")].every(
    chart => Math.abs(chart.clientWidth - chart.querySelector(".main-svg").clientWidth) < 2)"""


def test_charts_follow_the_window_after_a_change_of_theme(visitor, furniture):
    visitor.set_viewport_size({"width": 400, "height": 900})
    visitor.goto(furniture.run)
    wait_for_charts(visitor)
    visitor.emulate_media(color_scheme="dark")
    visitor.locator("html[data-bs-theme=dark]").wait_for()
    visitor.set_viewport_size({"width": 1280, "height": 900})
    wait_until(lambda: visitor.evaluate(FITS), "the charts to widen", timeout=10)


def test_charts_are_drawn_after_a_visit_to_the_admin(visitor, furniture):
    visitor.goto("/admin/auth/user/")
    visitor.goto(furniture.run)
    expect(visitor.locator("html")).to_have_attribute("data-bs-theme", "light")
    wait_for_charts(visitor)
