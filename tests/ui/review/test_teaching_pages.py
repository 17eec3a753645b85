"""A teaching session, in Chromium. Every read here is made up."""

import pytest
from playwright.sync_api import expect

from tests.review.sessions import picture, save
from tests.ui import steps
from tests.ui.review.pages import click, go, make_session, wait_for_case

NOTE = "<b>Look</b> at the bases"


@pytest.fixture
def teacher(scripted, open_page, tmp_path):
    """The model calls both cases COVID."""
    for seed, name in enumerate("ab"):
        save(tmp_path / "cases" / f"{name}.png", picture(True, seed))
    table = "file,truth,diagnosis\na,COVID,Early COVID-19\nb,non-COVID,Influenza\n"
    (tmp_path / "cases" / "truth.csv").write_text(table)
    page = open_page(f"{scripted.url}#review")
    page.get_by_role("radio", name="Teaching").check()
    (page.link,) = make_session(page, tmp_path / "cases", ["Resident 1"])
    return page


def test_a_resident_learns_the_answer_ends_beside_the_model_and_replays_a_miss(teacher, open_page):
    go(teacher, "Write the lessons")
    teacher.get_by_role("row", name="Influenza").get_by_role("link").click()
    expect(teacher.locator(".rv .cf-viewer[data-maps=true]")).to_be_visible()
    teacher.get_by_label("Teaching note").fill(NOTE)
    steps.canvas(teacher, viewer=".rv").click()
    go(teacher, "Back to the results")
    expect(teacher.get_by_role("row", name="Influenza")).to_contain_text("Note, Mark")

    page = open_page(teacher.link)
    feedback, viewer = page.locator(".rv-feedback"), page.locator(".rv .cf-viewer")
    for turn in (1, 2):
        wait_for_case(page, "teaching")
        expect(feedback).to_have_count(0)
        expect(viewer).to_have_attribute("data-panes", "1")
        page.keyboard.type("590\n")
        expect(viewer).to_have_attribute("data-maps", "true")
        expect(page.locator("#review-score")).to_contain_text(f"of {turn} right")
        expect(feedback).to_be_visible()
        if "Influenza" in feedback.inner_text():
            expect(feedback).to_contain_text(f"WrongTruth: non-COVIDDiagnosis: Influenza{NOTE}")
            expect(page.get_by_role("button", name="The teacher's mark")).to_be_visible()
        expect(page.locator(".rv-card[aria-busy=false]")).to_be_visible()
        page.keyboard.press("Enter")
    for name in ("You", "The model"):
        cells = page.get_by_role("row", name=name).get_by_role("cell")
        expect(cells).to_have_text([name, "1 of 1 (100%)", "0 of 1 (0%)", "1 of 2 (50%)"])

    expect(page.get_by_role("button", name="Replay your miss")).to_be_in_viewport(ratio=1)
    click(page, "Replay your miss")
    wait_for_case(page, "teaching")
    page.reload()
    wait_for_case(page, "teaching")
    expect(viewer).to_have_attribute("data-panes", "1")
    expect(page.locator(".rv-feedback, .rv-locked, .rv-model")).to_have_count(0)
    page.keyboard.type("220\n")
    expect(feedback).to_contain_text("Right on replay")
    expect(page.locator("#review-score")).to_have_text("1 of 2 right")
    expect(page.get_by_role("button", name="Replay your")).to_have_count(0)

    click(teacher, "Refresh")
    hardest = teacher.get_by_role("group", name="Cases").get_by_role("row").nth(1)
    expect(hardest).to_contain_text("1 of 1 (100%)non-COVIDInfluenza")
