"""Redraws the pictures of review-walkthrough.md: python -m docs.take_review_screenshots

The cases are phantoms, and the reads are made up.
"""

import io
import os
import shutil
import tempfile
from pathlib import Path

from PIL import Image
from playwright.sync_api import Page, sync_playwright

import covfuse
from covfuse.scans.phantom import phantom_slice
from covfuse.ui.server.launch import serve

PICTURES = Path(__file__).with_name("review-walkthrough")
CASES = 6


def write_cases(folder: Path) -> None:
    folder.mkdir()
    lines = ["file,truth,diagnosis"]
    for seed in range(CASES):
        name, is_covid = f"phantom {'abcdef'[seed]}.png", seed % 2 == 0
        phantom_slice(diseased=is_covid, seed=seed).picture().save(folder / name)
        lines.append(f"{name},COVID,COVID-19 pneumonia" if is_covid else f"{name},non-COVID,Normal")
    (folder / "truth.csv").write_text("\n".join(lines))


def snap(page: Page, name: str) -> None:
    page.mouse.move(0, 0)
    page.wait_for_timeout(300)
    Image.open(io.BytesIO(page.screenshot())).save(PICTURES / f"{name}.webp", quality=80)


def fill_in(lead: Page, cases: Path, name: str, mode: str, readers: list[str]) -> None:
    lead.set_input_files("#review-folder", cases)
    lead.get_by_label("Name", exact=True).fill(name)
    lead.get_by_role("radio", name=mode).check()
    lead.get_by_label("Readers, one a line").fill("\n".join(readers))
    lead.get_by_label("I read the cases too").uncheck()


def make(lead: Page) -> list[str]:
    """Returns the readers' links."""
    lead.get_by_role("button", name="Make the session").click()
    lead.wait_for_selector(".rv-readers")
    return [link.input_value() for link in lead.get_by_label("Reading link of").all()]


def covid_cases(lead: Page) -> set[int]:
    lead.get_by_role("link", name="Results", exact=True).click()
    with lead.expect_download() as download:
        lead.get_by_role("button", name="Case key").click()
    rows = (line.split(",") for line in download.value.path().read_text("utf-8").splitlines())
    return {int(row[0][-3:]) for row in rows if row[3] == "COVID"}


def wait_for(reader: Page, phase: str) -> int:
    """Returns the number of the case."""
    case = reader.locator(f".rv-card[aria-busy=false] .rv-case[data-phase='{phase}']")
    number = case.get_attribute("data-case")
    reader.wait_for_selector(".rv .cf-viewer[data-slice='0']")
    return int(number or 0)


def study(lead: Page, reader: Page, cases: Path) -> None:
    fill_in(lead, cases, "Phantom study", "Blinded, then assisted", ["Reader 1", "Reader 2"])
    snap(lead, "set-up")
    links = make(lead)
    snap(lead, "overview")
    covid = covid_cases(lead)
    for place, link in enumerate(links):
        reader.goto(link)
        reader.get_by_text(f"Reader {place + 1} ·").wait_for()
        for _ in range(CASES):
            case = wait_for(reader, "before")
            right = "590" if case in covid else "110"
            is_shown = place == 0 and case == min(covid)
            reader.keyboard.type("345" if case == sorted(covid)[place] else right)
            if is_shown:
                snap(reader, "blinded-read")
            reader.keyboard.press("Enter")
            wait_for(reader, "after")
            reader.keyboard.type(f"{right}v43")
            if is_shown:
                snap(reader, "final-read")
            reader.keyboard.press("Enter")
        wait_for(reader, "")
    lead.reload()
    lead.wait_for_selector(".rv-plots img")
    snap(lead, "results")


def course(teacher: Page, resident: Page, cases: Path) -> None:
    fill_in(teacher, cases, "Phantom course", "Teaching", ["Resident 1"])
    (link,) = make(teacher)
    covid = covid_cases(teacher)
    teacher.get_by_role("link", name=f"Case {min(covid):03}").click()
    teacher.get_by_label("Teaching note").fill("Ground glass at the edge of both lungs.")
    teacher.get_by_role("link", name="Back to the results").click()
    resident.goto(link)
    for _ in range(CASES):
        case = wait_for(resident, "teaching")
        resident.keyboard.type("590\n" if case in covid - {min(covid)} else "220\n")
        wait_for(resident, "")
        if case == min(covid):
            snap(resident, "feedback")
        resident.keyboard.press("Enter")
    snap(resident, "score")
    teacher.reload()
    teacher.get_by_role("group", name="Residents").wait_for()
    snap(teacher, "class")


def main() -> None:
    PICTURES.mkdir(exist_ok=True)
    with tempfile.TemporaryDirectory() as data, sync_playwright() as playwright:
        os.environ["COVFUSE_DATA_DIR"] = data
        write_cases(cases := Path(data, "phantoms"))
        browser = playwright.chromium.launch(executable_path=shutil.which("chromium"))
        lead, reader = (browser.new_page(viewport={"width": 1280, "height": 760}) for _ in range(2))
        with serve(covfuse.load()) as url:
            for story in (study, course):
                lead.goto(f"{url}#review")
                story(lead, reader, cases)
            browser.close()


if __name__ == "__main__":
    main()
