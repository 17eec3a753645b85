"""Fits the series rule to whole scans whose slices the model never trained on."""

from collections.abc import Sequence

import numpy as np

from covfuse.model.bundle.schema import Calibration, SeriesRule
from covfuse.model.series_cover import measure_cover
from covfuse.model.series_evidence import confirmed_px
from covfuse.model.series_prediction import SeriesPrediction
from train.evaluation.calibration import fit_calibration

LEAST_SHARE = 1e-4
"""Of the lungs: about half a millilitre."""
MILD_LENGTH_MM = 40
LOW, HIGH = 0.25, 0.75


def evidence_shares(result: SeriesPrediction, is_covid: bool) -> list[float]:
    """A scored series' share of confirmed evidence. A COVID chest also stands for milder ones.

    COVID scans at hand are few and mostly widespread, and a rule fitted to them alone would clear
    mild disease. So each is counted again with the evidence of just one stretch of its length.
    """
    cover = measure_cover(result.series, result.slices)
    shares = confirmed_px(result.slices, cover) * cover.height_mm / cover.lung_volume.sum()
    stretches = np.bincount((cover.depth_mm // MILD_LENGTH_MM).astype(int), shares)
    milder = stretches[stretches > LEAST_SHARE] if is_covid else ()
    return [float(shares.sum()), *map(float, milder)]


def fit_series_rule(shares: Sequence[Sequence[float]], is_covid: Sequence[bool]) -> SeriesRule:
    """`shares` has `evidence_shares` for each patient. Both classes weigh the same."""
    counts = [len(each) for each in shares]
    patients = np.bincount(np.array(is_covid, int), minlength=2)[np.array(is_covid, int)]
    weights = np.repeat(1 / patients / counts, counts)
    rule = SeriesRule(low=LOW, high=HIGH, calibration=Calibration(), least_share=LEAST_SHARE)
    scores = rule.score(np.concatenate(shares))
    calibration = fit_calibration(scores, np.repeat(is_covid, counts), weights)
    return rule.model_copy(update={"calibration": calibration})
