import pytest

from tests.harness.browser import open_page
from tests.harness.programs import free_port


def test_a_console_error_and_a_request_to_another_origin_fail_a_browser_test(console):
    elsewhere = f"http://127.0.0.1:{free_port()}/"

    def misbehave():
        with open_page(console.url) as page:
            page.evaluate("console.error('planted')")
            page.evaluate("address => fetch(address).catch(() => {})", elsewhere)

    with pytest.raises(AssertionError) as failure:
        misbehave()
    assert "console error: planted" in str(failure.value)
    assert f"request to another origin: {elsewhere}" in str(failure.value)
