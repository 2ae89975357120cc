import pytest

from tests.harness.browser import log_in, open_page
from tests.harness.console import Console
from tests.harness.furnishing import furnish


@pytest.fixture(scope="session")
def furnished(tmp_path_factory):
    """A console of its own, and what it holds. Only the drill of every page adds to it."""
    with Console(tmp_path_factory.mktemp("furnished"), workers=1) as console:
        with open_page(console.url) as page:
            log_in(page, "admin", console.password)
            furniture = furnish(console, page)
        yield console, furniture


@pytest.fixture
def furniture(furnished):
    return furnished[1]


@pytest.fixture
def visitor(furnished):
    """Chromium on the furnished console's home page."""
    console, _ = furnished
    with open_page(console.url) as page:
        log_in(page, "admin", console.password)
        yield page
