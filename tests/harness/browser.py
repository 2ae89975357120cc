"""A real Chromium that notices what a page should never do."""

from contextlib import contextmanager

from playwright.sync_api import expect, sync_playwright

from tests.harness.programs import require

# Playwright's own five seconds are too few on a machine that is busy with other tests.
expect.set_options(timeout=30_000)


# How htmx logs a request that a newer one, or leaving the page, cut short. A failed one logs more.
_ABANDONED = ("htmx:sendAbort", "htmx:afterRequest")


@contextmanager
def open_page(url):
    """A page whose relative addresses start at `url`.

    On leaving, it fails for any error in the browser's console and any request to another origin.
    Playwright runs an event loop meanwhile, in which Django's ORM refuses to work.
    """
    chromium = require("chromium")
    problems = []

    def note_error(message):
        if message.type == "error" and not message.text.startswith(_ABANDONED):
            problems.append(f"console error: {message.text} ({message.location.get('url')})")

    def refuse(route):
        problems.append(f"request to another origin: {route.request.url}")
        route.abort()

    with sync_playwright() as playwright, playwright.chromium.launch(executable_path=chromium) as browser:
        context = browser.new_context(base_url=url, viewport={"width": 1280, "height": 900})
        context.on("console", note_error)
        context.on("weberror", lambda error: problems.append(f"uncaught exception: {error.error}"))
        context.route(lambda address: not address.startswith((f"{url}/", f"blob:{url}/")), refuse)
        yield context.new_page()
    assert not problems, "\n".join(problems)


def log_in(page, username, password):
    page.goto("/login/")
    page.fill("[name=username]", username)
    page.fill("[name=password]", password)
    page.press("[name=password]", "Enter")
    page.wait_for_url(lambda address: "/login/" not in address)
