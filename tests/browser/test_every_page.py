"""Every page that links lead to. For one that needs data, add the data in `furnish_the_rest`."""

import pytest
from axe_playwright_python.sync_playwright import Axe
from playwright.sync_api import expect

from tests.harness.crawl import crawl, wait_for_charts
from tests.harness.furnishing import furnish_the_rest

WIDE, NARROW = {"width": 1280, "height": 900}, {"width": 390, "height": 800}
# Preloading would ask for a stylesheet's imports at the wrong address.
OPTIONS = {"resultTypes": ["violations"], "preload": {"assets": ["media"]}}


def faults(page):
    """Axe goes in through the debugger, so the page's content security policy stays in force."""
    found = []
    for theme, size in (("dark", NARROW), ("light", WIDE)):
        page.set_viewport_size(size)
        page.emulate_media(color_scheme=theme, reduced_motion="reduce")
        page.evaluate("new Promise(done => requestAnimationFrame(() => requestAnimationFrame(done)))")
        # Halfway between two themes, a colour suits neither.
        page.evaluate("document.getAnimations().forEach(animation => animation.cancel())")
        try:
            # A chart takes a moment to follow the window.
            expect(page.locator("html")).to_have_js_property("scrollWidth", size["width"], timeout=5000)
        except AssertionError:
            found.append(f"{page.url} is wider than a window of {size['width']} px.")
        found += [
            f"{page.url}, {theme}: {violation['help']}: {violation['nodes'][0]['html'][:200]}"
            f" {violation['nodes'][0]['failureSummary']}"
            for violation in Axe().run(page, options=OPTIONS).response["violations"]
            if violation["impact"] in ("serious", "critical")
        ]
    return found


@pytest.mark.drill
def test_every_page_fits_the_window_and_axe_finds_nothing_serious_in_either_theme(
    visitor, furnished, tmp_path
):
    console, furniture = furnished
    starts = furnish_the_rest(console, visitor, furniture)
    found, visited = [], []
    for address in crawl(visitor, *starts):
        visited.append(address)
        found += faults(visitor)
    assert any("/users/u" in address for address in visited), "The crawl stopped short."

    report = tmp_path / "report.html"
    report.write_bytes(visitor.request.get(f"{furniture.run}report.html").body())
    stranger = visitor.context.browser.new_page()
    for address in (report.as_uri(), visitor.evaluate("origin") + "/login/"):
        stranger.goto(address)
        wait_for_charts(stranger)
        found += faults(stranger)
    assert not found, "\n".join(found)
