import pytest
from playwright.sync_api import expect

from tests.harness.browser import log_in


@pytest.mark.drill
def test_an_editor_with_a_live_preview_keeps_its_edits_when_the_login_expires(page):
    page.goto("/scenarios/default/clone/")
    page.fill("[name=name]", "Outlives its login")
    page.press("[name=name]", "Enter")
    page.locator("a[href*='/persona/?']").first.click()
    page.wait_for_url("**/persona/?*")
    page.context.clear_cookies(name="sessionid")
    page.fill("[name=description]", "Typed after the login ended.")
    expect(page.get_by_text("Your login has expired")).to_be_visible()
    log_in(page.context.new_page(), "admin", "a-password-for-tests")
    page.get_by_role("button", name="Save").click()
    page.wait_for_url(lambda address: "/persona/" not in address)
    expect(page.get_by_text("Typed after the login ended.")).to_be_visible()
