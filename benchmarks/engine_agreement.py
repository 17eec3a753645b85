"""How closely this machine's engine follows the torch reference on labelled slices.

python -m benchmarks.engine_agreement DATA...
"""

import sys

import numpy as np
from sklearn.metrics import roc_auc_score

import covfuse
from covfuse.model.model import Model
from covfuse.model.prediction import VISIBLE_EVIDENCE
from train.data.datasets import read_dataset


def compare(model: Model, reference: Model, data: str) -> None:
    same, labels, probabilities, correlations, is_visible = [], [], [], [], []
    for sample in read_dataset(data):
        ours, theirs = model.predict(sample.path), reference.predict(sample.path)
        same.append(ours.verdict == theirs.verdict)
        if ours.p_covid is None or theirs.p_covid is None or sample.is_covid is None:
            continue
        labels.append(sample.is_covid)
        probabilities.append((ours.p_covid, theirs.p_covid))
        for pair in zip(ours.maps.values(), theirs.maps.values(), strict=True):
            correlations.append(np.corrcoef([each.ravel() for each in pair])[0, 1])
            is_visible.append(np.max(pair) >= VISIBLE_EVIDENCE)
    first, second = (roc_auc_score(labels, each) for each in zip(*probabilities, strict=True))
    gaps = np.ptp(probabilities, axis=1)
    print(f"{data}: {sum(same)} of {len(same)} verdicts the same")
    print(f"  AUC differs by {abs(first - second):.4f}")
    print(f"  Probabilities differ by {gaps.mean():.4f} on average, {gaps.max():.3f} at most")
    print(
        f"  Map correlation: mean {np.mean(correlations):.4f}, lowest {min(correlations):.4f}, "
        f"lowest with visible heat {np.min(correlations, where=is_visible, initial=1):.4f}"
    )


def main() -> None:
    model = covfuse.load()
    reference = Model.open(model.location, "torch")
    print(f"{model.engine} in {'8' if model.is_int8 else '32'} bits against torch")
    for data in sys.argv[1:]:
        compare(model, reference, data)


if __name__ == "__main__":
    main()
