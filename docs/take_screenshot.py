"""Redraws screenshot.png with the phantom: python -m docs.take_screenshot"""

import os
import shutil
import tempfile
from pathlib import Path

from playwright.sync_api import sync_playwright

import covfuse
from covfuse.ui.scan.examples import phantom_examples
from covfuse.ui.server.launch import serve

WIDTH_PX = 1280
MARGIN_PX = 8


def main() -> None:
    with tempfile.TemporaryDirectory() as data, sync_playwright() as playwright:
        os.environ["COVFUSE_DATA_DIR"] = data
        browser = playwright.chromium.launch(executable_path=shutil.which("chromium"))
        page = browser.new_page(viewport={"width": WIDTH_PX, "height": 900})
        page.set_default_timeout(300_000)
        with serve(covfuse.load(), phantom_examples()) as url:
            page.goto(url)
            page.click("[data-ready] [data-example='0']")
            page.wait_for_selector("#verdict[data-verdict]")
            viewer = page.wait_for_selector(".cf-viewer[data-maps=true]")
            assert viewer
            bottom = viewer.evaluate("(node) => node.getBoundingClientRect().bottom")
            page.mouse.move(0, 0)
            page.screenshot(
                path=Path(__file__).with_name("screenshot.png"),
                clip={"x": 0, "y": 0, "width": WIDTH_PX, "height": bottom + MARGIN_PX},
            )
            browser.close()


if __name__ == "__main__":
    main()
