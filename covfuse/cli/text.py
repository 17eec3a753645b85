"""A result in a few lines for the terminal."""

from collections.abc import Sequence

from covfuse.model.series_prediction import SeriesPrediction
from covfuse.reports.summary import summarise
from covfuse.reports.wording import percent


def describe(name: str, result: SeriesPrediction, saved: Sequence[str]) -> str:
    summary = summarise(result)
    headline = f"{name}: {summary.verdict}"
    if summary.p_covid is not None:
        headline += f" (probability of COVID {percent(summary.p_covid)})"
    details = list(summary.remarks)
    if len(result.slices) > 1 and result.key_slices:
        numbers = ", ".join(str(index + 1) for index in result.key_slices)
        details.append(f"{len(result.slices):,} slices. Key slices: {numbers}.")
    if summary.affected_shares:
        shares = (f"{lung.lower()} {share:.0%}" for lung, share in summary.affected_shares.items())
        details.append(f"Opaque, from any cause: {', '.join(shares)}.")
    details += [f"Saved {path}" for path in saved]
    return "\n  ".join([headline, *details])
