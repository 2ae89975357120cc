import pytest
from playwright.sync_api import expect

pytestmark = pytest.mark.drill


def test_a_token_from_the_console_works_in_the_api_reference(page):
    page.get_by_role("button", name="Settings").click()
    page.get_by_role("link", name="API tokens").click()
    page.get_by_role("link", name="New token").click()
    page.get_by_label("Name").fill("Reference")
    page.get_by_role("button", name="Create token").click()
    secret = page.locator("#token").inner_text()

    page.get_by_role("button", name="Settings").click()
    page.get_by_role("navigation").get_by_role("link", name="API reference").click()
    page.get_by_role("button", name="Authorize", exact=True).click()
    page.locator(".modal-ux input").fill(secret)
    page.locator(".modal-ux .authorize").click()
    page.locator(".modal-ux .btn-done").click()
    page.get_by_text("List Scenarios").click()
    page.get_by_role("button", name="Try it out").click()
    page.get_by_role("button", name="Execute").click()
    expect(page.locator(".live-responses-table")).to_contain_text('"shipped": true')
