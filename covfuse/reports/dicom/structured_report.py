"""The findings as a DICOM measurement report (TID 1500)."""

import math
from collections.abc import Mapping, Sequence
from uuid import NAMESPACE_OID, uuid5

import highdicom as hd
from highdicom import sr
from highdicom.coding_schemes import CodingSchemeIdentificationItem
from pydicom import Dataset
from pydicom.sr.codedict import codes
from pydicom.sr.coding import Code

from covfuse.model.prediction import BACKBONE_TITLES, Verdict
from covfuse.model.series_prediction import SeriesPrediction
from covfuse.reports.dicom.study import MANUFACTURER, TargetStudy
from covfuse.reports.summary import summarise
from covfuse.reports.wording import CAVEATS, HEADLINES

SCHEME = "99COVFUSE"
"""Private codes: no standard one means "this research model says"."""
_SERIES_NUMBER = 9000
_VERDICT = Code("verdict", SCHEME, "Model verdict")
_P_COVID = Code("p_covid", SCHEME, "Probability of COVID")
_PERCENT = Code("%", "UCUM", "Percent")


def structured_report(
    result: SeriesPrediction,
    study: TargetStudy,
    pictures: Sequence[tuple[int, Dataset]],
    model_version: str,
) -> Dataset:
    """One group of findings for the whole scan, then one for each key slice."""
    summary = summarise(result)
    shares = {
        Code(_share_code(lung), SCHEME, f"Opaque share: {lung}"): share
        for lung, share in summary.affected_shares.items()
    }
    whole = _group("Whole scan", summary.verdict, {_P_COVID: summary.p_covid, **shares}, [])
    for comment in filter(None, (*summary.remarks, study.link_warning, *CAVEATS)):
        words = " ".join(comment.encode(errors="backslashreplace").decode().split())
        whole[0].ContentSequence.append(sr.TextContentItem(codes.DCM.Comment, words, "CONTAINS"))

    groups, evidence = [whole], [picture for _, picture in pictures]
    for index in summary.key_slices:
        prediction, frame = result.slices[index], result.series.frames[index]
        images = [_reference(picture) for place, picture in pictures if place == index]
        if source := study.source_image(index):
            images.insert(0, _reference(source, frame.number))
            evidence.append(source)
        alone = {
            Code(f"p_covid_{name}", SCHEME, f"Probability of COVID: {BACKBONE_TITLES[name]}"): p
            for name, p in prediction.backbone_p_covid.items()
        }
        values = {_P_COVID: prediction.p_covid, **alone}
        groups.append(_group(f"Slice {index + 1}", prediction.verdict, values, images))

    return sr.EnhancedSR(
        evidence=evidence,
        content=sr.MeasurementReport(
            _observer(model_version), codes.LN.CTUnspecifiedBodyRegion, groups
        ),
        series_instance_uid=hd.UID(),
        series_number=_SERIES_NUMBER,
        series_description="covfuse findings (research only)",
        sop_instance_uid=hd.UID(),
        instance_number=1,
        manufacturer=MANUFACTURER,
        software_versions=model_version[-64:],
        is_complete=True,
        coding_schemes=[CodingSchemeIdentificationItem(SCHEME, name="covfuse")],
    )


def _share_code(lung: str) -> str:
    return lung.lower().replace("'s", "").replace(" ", "_")


def _group(
    name: str,
    verdict: Verdict,
    shares: Mapping[Code, float | None],
    images: list[sr.SourceImageForMeasurementGroup],
) -> sr.MeasurementsAndQualitativeEvaluations:
    return sr.MeasurementsAndQualitativeEvaluations(
        sr.TrackingIdentifier(hd.UID(), name),
        qualitative_evaluations=[
            sr.QualitativeEvaluation(_VERDICT, Code(verdict, SCHEME, HEADLINES[verdict]))
        ],
        measurements=[
            sr.Measurement(code, _in_percent(share), _PERCENT)
            for code, share in shares.items()
            if share is not None
        ],
        source_images=images,
    )


def _in_percent(share: float) -> float:
    """To a tenth, and never up, which could take it to a threshold that it is under."""
    return math.floor(round(1000 * float(share), 6)) / 10


def _reference(image: Dataset, frame: int | None = None) -> sr.SourceImageForMeasurementGroup:
    frames = None if frame is None else [frame + 1]
    return sr.SourceImageForMeasurementGroup(image.SOPClassUID, image.SOPInstanceUID, frames)


def _observer(model_version: str) -> sr.ObservationContext:
    """The model, under a UID that is the same whenever its version is."""
    uid = hd.UID.from_uuid(str(uuid5(NAMESPACE_OID, f"{MANUFACTURER} {model_version}")))
    device = sr.DeviceObserverIdentifyingAttributes(uid, MANUFACTURER, model_name=model_version)
    return sr.ObservationContext(
        observer_device_context=sr.ObserverContext(codes.DCM.Device, device)
    )
