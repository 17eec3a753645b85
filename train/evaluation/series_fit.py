"""Fits the series rule to whole scans whose slices the model never trained on."""

from collections.abc import Sequence

import numpy as np
from sklearn.linear_model import LogisticRegression

from covfuse.model.bundle.schema import Calibration, SeriesRule
from covfuse.model.series_cover import measure_cover
from covfuse.model.series_evidence import confirmed_px
from covfuse.model.series_prediction import SeriesPrediction
from train.evaluation.calibration import MIN_SLOPE

LEAST_SHARE = 1e-4
"""Of the lungs: about half a millilitre."""
MILD_LENGTH_MM = 40
LOW, HIGH = 0.2, 0.85
"""Wide, because the fit rests on few patients."""
INVERSE_DECAY = 5
"""Keeps the slope finite. Platt's softened targets would leave a clear chest at 1 in 8."""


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
    weights = np.repeat(len(shares) / 2 / patients / counts, counts)
    rule = SeriesRule(low=LOW, high=HIGH, calibration=Calibration(), least_share=LEAST_SHARE)
    scores = rule.score(np.concatenate(shares))
    line = LogisticRegression(C=INVERSE_DECAY, tol=1e-8)
    line.fit(scores[:, None], np.repeat(is_covid, counts), weights)
    calibration = Calibration(
        slope=max(line.coef_.item(), MIN_SLOPE), intercept=line.intercept_.item()
    )
    return rule.model_copy(update={"calibration": calibration})
