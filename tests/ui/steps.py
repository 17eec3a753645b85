"""What a visitor does on the "Read a scan" tab."""

import base64
import io
from contextlib import contextmanager

import numpy as np
from PIL import Image
from playwright.sync_api import expect

PANES = ("original", "vgg16", "resnet50")


def choose(page, *paths):
    page.wait_for_selector(".cf-reading[data-ready]")
    page.set_input_files("#scan-files", paths)


def wait_for_verdict(page):
    verdict = page.wait_for_selector("#verdict[data-verdict]").get_attribute("data-verdict")
    settle(page)
    expect(page.locator("#scan-viewer .cf-viewer")).to_have_attribute("data-maps", "true")
    return verdict


def read_scan(page, *paths):
    """Uploads files, and returns the first new scan's verdict once its overlays are painted."""
    with opening_another(page):
        choose(page, *paths)
    return wait_for_verdict(page)


@contextmanager
def opening_another(page):
    before = page.locator("#scan-label").text_content()
    yield
    expect(page.locator("#scan-label")).not_to_have_text(before)


def row(page, number):
    return page.locator(f"#worklist-scan-{number}")


def select_scans(page, *numbers):
    for number in numbers:
        row(page, number).get_by_role("checkbox").check()


def expect_slice(page, index):
    expect(page.locator("#scan-viewer .cf-viewer")).to_have_attribute("data-slice", str(index))


def settle(page):
    """Lets the viewer draw what it has been told."""
    page.evaluate("new Promise((done) => requestAnimationFrame(() => requestAnimationFrame(done)))")


def canvas(page, pane="original", viewer="#scan-viewer"):
    return page.locator(f"{viewer} [data-pane={pane}] canvas")


def painted(page, pane="original", viewer="#scan-viewer"):
    """The pane's RGB pixels."""
    settle(page)
    url = canvas(page, pane, viewer).evaluate("(canvas) => canvas.toDataURL()")
    picture = Image.open(io.BytesIO(base64.b64decode(url.split(",")[1])))
    return np.asarray(picture.convert("RGB")).astype(int)


def coloured(pixels):
    return np.ptp(pixels, axis=2) > 20


def save_from(page, button_name):
    with page.expect_download() as started:
        page.get_by_role("button", name=button_name).click()
    return started.value


def sign_in(page, name, password):
    page.locator("input[type=text]").fill(name)
    page.locator("input[type=password]").fill(password)
    page.get_by_role("button", name="Login").click()


def call_predict(http, path):
    """/predict as docs/http-api.md does it with curl."""
    file = {"path": path, "meta": {"_type": "gradio.FileData"}}
    event = http.post("gradio_api/call/predict", json={"data": [file]}).json()["event_id"]
    return http.get(f"gradio_api/call/predict/{event}").text
