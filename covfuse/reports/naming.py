"""What a report calls its scan. A path may name the patient, so it is left out unless asked for."""

import re
from dataclasses import dataclass, replace

from covfuse.model.series_prediction import SeriesPrediction

MAX_STEM_LENGTH = 60


@dataclass(frozen=True)
class Naming:
    number: int = 1
    """The scan's place in its worklist or table, which is the key to the label."""
    with_paths: bool = False

    @property
    def label(self) -> str:
        return f"Scan {self.number}"

    def applied(self, result: SeriesPrediction) -> SeriesPrediction:
        """The result with no text that this naming leaves out."""
        if self.with_paths:
            return result
        return replace(result, series=result.series.labelled(self.label))

    def file_stem(self, name: str) -> str:
        """For the report's own file. `name` is the series'."""
        words = re.findall(r"\w+", name[-MAX_STEM_LENGTH:]) if self.with_paths else []
        return "-".join(["scan", str(self.number), *words])


def number_in(file_name: str) -> int:
    """The scan's number in the name of a saved report. 0 for any other file."""
    found = re.match(r"scan-([0-9]{1,9})\b", file_name)
    return int(found[1]) if found else 0


ANONYMOUS = Naming()
