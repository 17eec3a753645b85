"""The whole path, with the shipped weights."""

import json
import subprocess
import sys

import numpy as np
import pytest
from gradio_client import Client, handle_file
from playwright.sync_api import expect

from covfuse.reports.wording import CAVEATS, HEADLINES, edges, percent, percent_against
from tests.ui import steps


def assert_shows(page, model, path):
    prediction, band = model.predict(path), edges(model.info.thresholds)
    expect(page.locator("#verdict h2")).to_have_text(HEADLINES[prediction.verdict])
    expect(page.locator("#p-covid")).to_have_text(percent(prediction.p_covid, band))
    expect(page.locator("#p-non-covid")).to_have_text(percent_against(prediction.p_covid, band))
    original, vgg16, resnet50 = (steps.coloured(steps.painted(page, pane)) for pane in steps.PANES)
    assert not original.any()
    assert vgg16.any() and resnet50.any()
    assert (vgg16 != resnet50).mean() > 0.002


def test_a_real_slice_gives_the_verdict_and_two_different_overlays(
    server, open_page, model, real_data
):
    path = real_data / "covid_ct_md" / "P002" / "IM0090.dcm"
    page = open_page(server.url)
    assert steps.read_scan(page, path) == "COVID"
    assert_shows(page, model, path)


def test_the_phantom_gives_the_verdict_and_two_different_overlays(
    server, open_page, model, picture
):
    page = open_page(server.url)
    steps.read_scan(page, picture)
    assert_shows(page, model, picture)
    for caveat in CAVEATS:
        expect(page.locator(".cf-caveats")).to_contain_text(caveat)


def test_every_example_is_labelled_synthetic_and_gets_scored(server, open_page):
    page = open_page(server.url)
    page.wait_for_selector("[data-ready]")
    examples = page.locator("[data-example]").all()
    assert len(examples) == 3
    for example in examples:
        expect(example).to_contain_text("Synthetic")
        with steps.opening_another(page):
            example.click()
        assert steps.wait_for_verdict(page) != "refused"
        expect(page.locator("#scan-name")).to_contain_text("Synthetic")
    expect(page.locator("#scan-profile")).to_be_visible()


def test_python_the_command_and_the_api_agree(server, model, picture):
    answer = Client(server.url, verbose=False).predict(handle_file(picture), api_name="/predict")
    command = [sys.executable, "-m", "covfuse", "predict", picture, "--json"]
    line = json.loads(subprocess.run(command, capture_output=True, check=True).stdout)
    prediction = model.predict(picture)

    assert answer["verdict"] == line["verdict"] == prediction.verdict
    np.testing.assert_allclose([answer["p_covid"], line["p_covid"]], prediction.p_covid, atol=1e-6)
    del line["file"], line["scan"]
    assert answer["warnings"] == line.pop("warnings")
    assert {key: answer[key] for key in line} == pytest.approx(line, abs=1e-6)
