"""The manual holds together: its links lead somewhere, and so do the code's mentions of it."""

import re
from pathlib import Path
from urllib.parse import urlsplit

from markdown_it import MarkdownIt

ROOT = Path(__file__).resolve().parents[1]
README = ROOT / "README.md"
MANUAL = sorted((ROOT / "docs").glob("*.md"))
FOLDERS = ["benchmarks", "examples", "oo_admin", "policies", "simulations", "templates", "tests"]
MARKDOWN = MarkdownIt().enable("table")


def links(page):
    for block in MARKDOWN.parse(page.read_text()):
        for token in block.children or ():
            if address := token.attrGet("href") or token.attrGet("src"):
                yield address


def anchors(page):
    """One for each heading, as GitHub makes them."""
    tokens = MARKDOWN.parse(page.read_text())
    headings = [tokens[i + 1].content for i, token in enumerate(tokens) if token.type == "heading_open"]
    return {re.sub(r"[^\w\- ]", "", heading.lower()).replace(" ", "-") for heading in headings}


def test_every_link_leads_to_a_file_and_a_heading():
    headings = {page: anchors(page) for page in [README, *MANUAL]}

    def resolves(page, address):
        url = urlsplit(address)
        if url.scheme:
            return True
        target = (page.parent / url.path).resolve() if url.path else page
        return url.fragment in headings.get(target, ()) if url.fragment else target.exists()

    broken = [f"{page.name}: {link}" for page in headings for link in links(page) if not resolves(page, link)]
    assert broken == []


def test_the_readme_lists_every_page():
    assert {f"docs/{page.name}" for page in MANUAL} - set(links(README)) == set()


def test_pages_that_the_code_mentions_exist():
    files = [
        file for folder in FOLDERS for kind in ("py", "html") for file in (ROOT / folder).rglob(f"*.{kind}")
    ]
    missing = [
        f"{file.relative_to(ROOT)}: {name}"
        for file in files
        for name in re.findall(r"docs/[\w-]+\.md", file.read_text())
        if not (ROOT / name).exists()
    ]
    assert missing == []
