"""A session's results, as the lead's page receives them."""

import base64
from dataclasses import asdict
from typing import Any

from covfuse.review.answers import flags_by_case
from covfuse.review.exports.plots import result_plots
from covfuse.review.exports.tables import result_tables
from covfuse.review.stats.analysis import analyse
from covfuse.review.storage.contents import Contents


def results_summary(contents: Contents) -> dict[str, Any]:
    """Where readers differ it hides the truth and the model, so their consensus can be blinded."""
    results = analyse(contents.study())
    numbers = {case.name: case.number for case in contents.cases}
    consensus = contents.standing_consensus()
    flags = flags_by_case(contents.statuses, contents.readers)

    def line(number: int, **more: object) -> dict[str, object]:
        return {
            "number": number,
            "consensus": getattr(consensus.get(number), "corads", None),
        } | more

    return {
        "positive_from": contents.settings.positive_from,
        "tables": [asdict(table) for table in result_tables(results)],
        "disagreements": [
            line(
                numbers[found.case],
                phase=found.phase,
                corads=list(found.corads.items()),
                against=("readers",) if "readers" in found.against else found.against,
            )
            for found in results.disagreements
        ],
        "flagged": [line(number, flags=texts) for number, texts in sorted(flags.items())],
    }


def results_plots(contents: Contents) -> list[dict[str, str]]:
    plots = result_plots(analyse(contents.study()))
    return [
        {
            "title": plot.title,
            "description": plot.description,
            "src": f"data:image/png;base64,{base64.b64encode(plot.png).decode()}",
        }
        for plot in plots
    ]
