from dataclasses import replace

from covfuse.model.prediction import Prediction
from covfuse.model.series_rule import judge_series
from covfuse.reports.privacy import without_patient
from tests.reports.scored import THRESHOLDS, scored_series


def test_a_reason_that_names_a_file_does_not_name_the_patient(series_result):
    series = series_result.series
    slices = [
        Prediction("refused", frame.shape, refusal_detail=f"{frame.name} is damaged.")
        for frame in series.frames
    ]
    result = without_patient(judge_series(series, slices, THRESHOLDS))
    assert result.reason.endswith("/[patient]_[patient]_[patient]/1.dcm is damaged.")
    assert result.slices[4].reason.endswith("/[patient]_[patient]_[patient]/5.dcm is damaged.")


def test_a_placeholder_name_or_an_id_does_not_garble_a_message(tmp_path):
    result = scored_series(tmp_path / "scan", PatientName="COVID^Lung", PatientID="120")
    message = "Most of the lung looks clear, but slices 120 to 124 look like COVID."
    assert without_patient(replace(result, reason=message)).reason == message
