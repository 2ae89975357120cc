import pytest
from playwright.sync_api import expect

pytestmark = pytest.mark.drill


def test_a_clone_is_edited_with_a_preview_that_follows_the_typing(page):
    page.goto("/scenarios/default/clone/")
    page.get_by_label("Name").fill("<i>keen</i>")
    page.get_by_role("button", name="Create scenario").click()
    page.get_by_role("link", name="Edit Deadline chaser").click()

    first_cell = page.locator("#preview-done tbody td").first
    expect(first_cell).to_have_text("27%")
    bias = page.get_by_label("Doing it, always, any task")
    bias.fill("much")
    expect(page.locator("#preview-done")).to_contain_text("Enter a number")
    bias.fill("-0.3")
    expect(first_cell).to_have_text("50%")
    bias.press("Enter")

    expect(page.locator(".responses tbody td").first).to_have_text("50%")
    page.get_by_role("link", name="Start a run with it").click()
    expect(page.get_by_role("radio", name="<i>keen</i>")).to_be_checked()
