import re

import pytest
from playwright.sync_api import expect

from tests.harness.furnishing import PERSONA, RUN, TASK

pytestmark = pytest.mark.drill


def test_the_home_page_leads_to_whether_to_ship_and_who_is_hurt(visitor):
    visitor.get_by_role("link", name=RUN).click()
    verdict = visitor.get_by_role("region", name="Verdict")
    expect(verdict).to_contain_text("priority-first is better than random")
    expect(verdict).to_contain_text(f"but it harms the persona “{PERSONA}”")
    expect(verdict).to_contain_text("Look at who is hurt before you ship priority-first.")

    verdict.get_by_role("link", name="See the personas").click()
    rows = visitor.locator("#hurt table").first.locator("tbody tr")
    expect(rows.first).to_be_in_viewport()
    expect(rows.get_by_role("rowheader")).to_have_text([PERSONA, "Keen"])
    expect(rows).to_contain_text(["Harmed", "Helped"])


def test_a_losing_persona_leads_to_the_decisions_that_lost(visitor, furniture):
    visitor.goto(furniture.run)
    visitor.get_by_role("link", name=f"Where it lost: priority-first, {PERSONA}").click()
    worst = visitor.locator("#lost tbody tr").first
    expect(worst).to_contain_text(PERSONA)
    loss_per_tip = figure(worst.get_by_role("cell").first.inner_text())
    worst.get_by_role("link").click()

    rounds = visitor.locator("#rounds tbody tr")
    expect(rounds).to_have_count(20)
    differences = [figure(text) for text in rounds.locator("td.number").all_inner_texts()]
    assert round(sum(differences) / 20, 3) == loss_per_tip < 0

    visitor.get_by_label("Only rounds where it earned less").check()
    visitor.get_by_role("button", name="Show").click()
    visitor.wait_for_url(re.compile("lost=on"))
    expect(rounds).to_have_count(sum(difference < 0 for difference in differences))
    rounds.first.get_by_text("8 candidates").click()
    candidates = rounds.first.get_by_role("listitem")
    expect(candidates).to_contain_text([TASK] * 8)
    expect(candidates.filter(has_text="priority-first")).to_have_count(1)


def figure(text):
    return float(text.split()[0].replace("−", "-"))
