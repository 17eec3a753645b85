"""Times the page in Chromium: python -m benchmarks.page_speed [--series FOLDER]"""

import argparse
import os
import shutil
import statistics
import tempfile
import time
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path

from playwright.sync_api import Page, sync_playwright

import covfuse
from benchmarks.phantom_series import write_series
from covfuse.model.model import Model
from covfuse.model.prediction import Prediction
from covfuse.scans.phantom import phantom_slice
from covfuse.scans.slice import Slice
from covfuse.scans.workers import warm_up
from covfuse.ui.server.launch import serve

PATIENCE_MS = 1_800_000


def note_answers(model: Model) -> list[float]:
    """From now on, the list gets the wall-clock milliseconds of each of the model's answers."""
    answered: list[float] = []
    predict_slices = model.predict_slices

    def noting(scans: Iterable[Slice], chest_turns: int | None = None) -> Iterator[Prediction]:
        for prediction in predict_slices(scans, chest_turns):
            answered.append(1000 * time.time())
            yield prediction

    model.predict_slices = noting  # type: ignore[method-assign]
    return answered


def read(page: Page, files: Sequence[Path]) -> dict[str, float]:
    """The moments that page_speed.js notes."""
    page.evaluate("delete moments.picked, delete moments.overlay")
    page.set_input_files("#scan-files", files)
    page.wait_for_function("moments.overlay", polling=100)
    return page.evaluate("moments")


def close(page: Page) -> None:
    """Or the next scan would be timed by this one's pictures."""
    page.click("#scan-close")
    page.wait_for_selector(".cf-reading[data-state=empty]")


def report(what: str, *milliseconds: float) -> None:
    worst = f" (worst {max(milliseconds):.0f})" if len(milliseconds) > 1 else ""
    print(f"{what:58} {statistics.median(milliseconds):7.0f} ms{worst}")


def time_slices(page: Page, answered: list[float], folder: Path, repeats: int) -> None:
    whole, after_answer = [], []
    for seed in range(repeats):
        phantom_slice(diseased=True, seed=seed).picture().save(folder / "slice.png")
        moments = read(page, [folder / "slice.png"])
        whole.append(moments["overlay"] - moments["picked"])
        after_answer.append(moments["overlay"] - answered[-1])
        close(page)
    report("Slice: picked to painted overlay", *whole)
    report("Slice: model's answer to painted overlay", *after_answer)


def time_series(page: Page, answered: list[float], files: Sequence[Path]) -> None:
    moments = read(page, files)
    count = int(page.inner_text(".cf-viewer-counter").split("/")[1])
    name = f"{count} slices"
    report(f"{name}: upload's end to first slice", moments["firstSlice"] - moments["uploaded"])
    report(f"{name}: upload's end to verdict", moments["overlay"] - moments["uploaded"])
    report(f"{name}: last answer to painted key slice", moments["overlay"] - answered[-1])
    report(
        f"{name}: a step of scrolling, three panes",
        *page.evaluate("(n) => scrollThrough(n)", count),
    )
    for button in ("PDF", "CSV", "DICOM"):
        started = time.perf_counter()
        with page.expect_download():
            page.get_by_role("button", name=button).click()
        report(f"{name}: {button} download", 1000 * (time.perf_counter() - started))
    close(page)


def time_worklist(page: Page, folder: Path, count: int) -> None:
    pictures = [
        phantom_slice(diseased=seed % 2 == 1, seed=seed, size=256).picture() for seed in range(8)
    ]
    folder.mkdir()
    for number in range(count):
        # With no number that counts up, they are not taken for one scan.
        pictures[number % 8].save(
            folder / f"{number:x}{'xy'[number % 2]}z{number}.png", compress_level=1
        )
    started = time.perf_counter()
    page.set_input_files("#scan-folder", folder)
    page.wait_for_function(
        f"document.querySelectorAll('#worklist [role=row]').length > {count}", polling=100
    )
    report(f"{count} scans: picked to listed", 1000 * (time.perf_counter() - started))
    page.wait_for_function(
        "!document.querySelector('#worklist-tally').textContent.includes('to go')", polling=200
    )
    report(f"{count} scans: picked to all scored", 1000 * (time.perf_counter() - started))
    report(f"{count} scans: sorting", *(page.evaluate("(n) => sortBy(n)", n) for n in (2, 2, 4, 0)))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--series", type=Path, help="a folder of DICOM files to time as well")
    parser.add_argument("--slices", type=int, default=500, help="in the synthetic series")
    parser.add_argument("--scans", type=int, default=1000, help="in the worklist")
    parser.add_argument("--repeats", type=int, default=20)
    args = parser.parse_args()
    warm_up()
    model = covfuse.load()
    answered = note_answers(model)
    with tempfile.TemporaryDirectory() as name, sync_playwright() as playwright:
        os.environ["COVFUSE_DATA_DIR"] = name
        browser = playwright.chromium.launch(executable_path=shutil.which("chromium"))
        page = browser.new_page(viewport={"width": 1440, "height": 900})
        page.set_default_timeout(PATIENCE_MS)
        page.add_init_script(path=Path(__file__).with_suffix(".js"))
        with serve(model) as url:
            page.goto(url)
            page.wait_for_selector("[data-ready]")
            report("Opening the page, nothing cached", page.evaluate("performance.now()"))
            time_slices(page, answered, Path(name), args.repeats)
            if args.series:
                time_series(page, answered, sorted(args.series.iterdir()))
            time_series(page, answered, [write_series(Path(name, "series.nii"), args.slices)])
            time_worklist(page, Path(name, "worklist"), args.scans)
            browser.close()


if __name__ == "__main__":
    main()
