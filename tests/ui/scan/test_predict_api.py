from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
from gradio_client import Client, handle_file
from gradio_client.exceptions import AppError
from PIL import Image

from covfuse.ui.scan.scoring import SERIES_AT_ONCE, SLICES_AT_ONCE
from tests.scans.files import chest, write_nifti, write_series, write_zip
from tests.ui.running import PATIENCE_S, wait_until
from tests.ui.steps import call_predict


@pytest.fixture
def predict(scripted):
    client = Client(scripted.url, verbose=False)
    yield lambda path: client.predict(handle_file(path), api_name="/predict")
    client.close()


def test_twenty_clients_each_get_their_own_answer_and_nothing_is_kept(
    scripted, predict, tmp_path, uploads_on_disk
):
    scripted.p_covid = lambda scan: float(scan.pixels[0, 0]) / 100
    paths = [tmp_path / str(number) / "same name.png" for number in range(20)]
    for number, path in enumerate(paths):
        path.parent.mkdir()
        # Pairs of equal files, which Gradio's own cache would keep as one.
        Image.fromarray(np.full((32, 32), number // 2, np.uint8)).save(path)
    before = uploads_on_disk()
    with ThreadPoolExecutor(20) as threads:
        answers = list(threads.map(predict, paths))
    assert [answer["p_covid"] for answer in answers] == [n // 2 / 100 for n in range(20)]
    assert uploads_on_disk() <= before


def test_series_never_hold_up_a_single_slice(scripted, predict, picture, tmp_path):
    volume = write_nifti(tmp_path / "volume.nii.gz", chest(12))
    scripted.hold_series_at(3)
    crowd = SERIES_AT_ONCE + SLICES_AT_ONCE
    with ThreadPoolExecutor(crowd + 1) as threads:
        try:
            long_calls = [threads.submit(predict, volume) for _ in range(crowd)]
            wait_until(lambda: scripted.held == SERIES_AT_ONCE, "the series are under way")
            assert threads.submit(predict, picture).result(PATIENCE_S)["verdict"] == "COVID"
            assert scripted.held == SERIES_AT_ONCE
        finally:
            scripted.released.set()
    assert [len(each.result()["slices"]) for each in long_calls] == [12] * crowd


def test_a_zip_of_two_patients_gives_two_results(predict, tmp_path):
    files = write_series(tmp_path, chest(6), "A")
    files += write_series(tmp_path, chest(7), "B", PatientID="2", SeriesInstanceUID="1.2.3")
    members = {path.name: path for path in files} | {"readme.txt": b"Two patients"}
    answer = predict(write_zip(tmp_path / "two.zip", members))
    assert {len(each["slices"]) for each in [answer, *answer["other_series"]]} == {6, 7}
    assert ["readme.txt" in reason for reason in answer["skipped"]] == [True]


def test_a_bad_file_raises_its_cause_and_is_deleted(predict, tmp_path, uploads_on_disk):
    (tmp_path / "empty.dcm").touch()
    with pytest.raises(AppError, match=r"empty\.dcm is empty"):
        predict(tmp_path / "empty.dcm")
    assert "empty.dcm" not in uploads_on_disk()


def test_an_upload_can_be_scored_once_and_never_fetched(http, picture):
    (path,) = http.post("gradio_api/upload", files={"files": picture.read_bytes()}).json()
    for route in ("file=", "file/"):
        assert http.get(f"gradio_api/{route}{path}").status_code == 404
    assert '"verdict": "COVID"' in call_predict(http, path)
    assert "event: error" in call_predict(http, path)


def test_a_file_of_the_server_is_not_scored(http, picture):
    assert "event: error" in call_predict(http, str(picture))


def test_another_sites_page_cannot_upload(http, picture):
    for route in ("covfuse/reading/uploads", "gradio_api/upload"):
        sent = http.post(
            route, files={"files": picture.read_bytes()}, headers={"Sec-Fetch-Site": "cross-site"}
        )
        assert sent.status_code == 403
