"""Reader studies with a known answer."""

import numpy as np
from scipy.special import expit

from covfuse.model.bundle.schema import Thresholds
from covfuse.review.stats.study import ModelCall, ReadRow, Study


def simulated_study(readers=4, cases=60, seed=0, gain=0.5, missing=0.0):
    """Readers differ, cases differ, and the model adds `gain` to the classes' separation."""
    rng = np.random.default_rng(seed)
    is_covid = np.arange(cases) % 2 == 0
    sign = is_covid - 0.5
    skill = rng.normal(1.6, 0.3, (readers, 1))
    before = skill * sign + rng.normal(0, 0.7, cases) + rng.normal(0, 0.7, (readers, cases))
    after = before + rng.normal(gain, 0.2, (readers, 1)) * sign
    after = 0.8 * after + 0.2 * (skill * sign + rng.normal(0, 1.4, cases))
    reads = [
        ReadRow(
            f"Reader {reader + 1}",
            f"Case {case + 1}",
            phase,
            int(np.digitize(latent[reader, case], (-1.2, -0.5, 0, 0.9))) + 1,
            round(100 * float(expit(2 * latent[reader, case])), 2),
            round(float(rng.lognormal(3 if phase == "before" else 2, 0.5)), 1),
            {"vgg16": 3, "resnet50": 1 + case % 5} if phase == "after" else {},
        )
        for phase, latent in (("before", before), ("after", after))
        for reader in range(readers)
        for case in range(cases)
        if rng.random() >= missing
    ]
    names = [f"Case {case + 1}" for case in range(cases)]
    verdict = Thresholds(low=0.35, high=0.65).verdict
    p_covid = expit(4 * sign + rng.normal(0, 1.6, cases)).tolist()
    model = {name: ModelCall(verdict(p), p) for name, p in zip(names, p_covid, strict=True)}
    truth = dict(zip(names, is_covid.tolist(), strict=True))
    return Study(reads, truth, model, name="Simulated", model_version="test-1")


def study_of(before=(), after=(), truth="", **settings):
    """Each string is a reader's CO-RADS by case, with "." for a missing read."""
    reads = [
        ReadRow(f"Reader {reader}", f"Case {case}", phase, int(category))
        for phase, rows in (("before", before), ("after", after))
        for reader, row in enumerate(rows, 1)
        for case, category in enumerate(row, 1)
        if category != "."
    ]
    known = {f"Case {case}": mark == "1" for case, mark in enumerate(truth, 1) if mark != "."}
    return Study(reads, known, **settings)
