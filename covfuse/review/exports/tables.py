"""A study's results as tables of text, the same on the page, in the PDF and in a terminal."""

import textwrap
from collections.abc import Iterable, Mapping
from dataclasses import dataclass

from covfuse.model.prediction import BACKBONE_TITLES
from covfuse.reports.wording import HEADLINES
from covfuse.review.stats.accuracy import MEASURES, Measure
from covfuse.review.stats.estimate import Estimate
from covfuse.review.stats.results import Quartiles, Results
from covfuse.review.stats.study import truth_label

NONE = "\N{EN DASH}"

Row = tuple[str, ...]


@dataclass(frozen=True)
class Table:
    """Cells hold users' text as it is. A table with no rows has a note that says why."""

    title: str
    columns: Row
    rows: list[Row]
    note: str = ""


def result_tables(results: Results) -> list[Table]:
    """All but the disagreements."""
    if not results.phases:
        return [_overview(results), *_model(results)]
    return [
        _overview(results),
        *([_change(results)] if results.has_both_phases else []),
        *_accuracy(results),
        *_model(results),
        *_switches(results),
        *_agreement(results),
        *_time(results),
        *_usefulness(results),
    ]


def disagreement_table(results: Results) -> Table:
    """Its rows are in the order of `results.disagreements`."""
    rows: list[Row] = []
    for found in results.disagreements:
        groups = []
        for category in sorted(set(found.corads.values()), reverse=True):
            readers = [reader for reader, answer in found.corads.items() if answer == category]
            who = ", ".join(readers) if len(readers) <= 3 else f"{len(readers)} readers"
            # The word keeps each number in its place between names that run right to left.
            groups.append(f"CO-RADS {category}: {who}")
        truth, model = truth_label(found.truth) or NONE, found.model_verdict or NONE
        against = ", ".join(found.against)
        settled = "Open" if found.consensus is None else f"CO-RADS {found.consensus}"
        phase = _phase_cell(results, found.phase)
        rows.append((found.case, *phase, "; ".join(groups), truth, model, against, settled))
    note = (
        "Readers disagree when their calls differ, when they are two or more categories apart, or "
        "when only some find the case uninterpretable."
    )
    heading = _phase_cell(results, "Phase")
    columns = ("Case", *heading, "Reads", "Truth", "Model", "Differs from", "Consensus")
    return Table("Disagreements", columns, rows, note if rows else "There are none.")


def results_text(results: Results) -> str:
    blocks = []
    for table in (*result_tables(results), disagreement_table(results)):
        grid = [[_printable(cell) for cell in row] for row in (table.columns, *table.rows)]
        widths = [min(max(map(len, column)), 60) for column in zip(*grid, strict=True)]
        lines = ["  ".join(map(str.ljust, row, widths)).rstrip() for row in grid if table.rows]
        rule = "=" * len(table.title)
        blocks.append("\n".join([table.title, rule, *lines, *textwrap.wrap(table.note, 100)]))
    return "\n\n".join(blocks)


def _phase_cell(results: Results, text: str) -> Row:
    """A study with one phase needs no column for it."""
    return (text,) if results.has_both_phases else ()


def _printable(cell: str) -> str:
    return "".join(character if character.isprintable() else " " for character in cell)


def _overview(results: Results) -> Table:
    unknown = results.cases - results.covid_cases - results.non_covid_cases
    truth = f"{results.covid_cases} COVID, {results.non_covid_cases} non-COVID, {unknown} no truth"
    rows: list[Row] = [
        ("Readers with reads", str(len(results.readers))),
        ("Cases", f"{results.cases} ({truth})"),
    ]
    for phase, found in results.phases.items():
        missing = len(results.readers) * results.cases - found.reads
        counts = f"{found.reads} ({found.uninterpretable} uninterpretable, {missing} missing)"
        rows.append((f"Reads {results.phase_titles[phase]}", counts))
    ranked_by = "the likelihood score" if results.auc_from == "score" else "CO-RADS"
    rows += [
        ("Positive", f"CO-RADS {results.positive_from} or more"),
        ("Readers' AUC from", ranked_by),
    ]
    note = (
        "Intervals are 95%. CO-RADS 0 means uninterpretable: it is counted here and left out of "
        "accuracy and kappa. AUC uses the likelihood score only if every read has one."
    )
    return Table("Study", ("", "Value"), rows, note if results.phases else "Nothing is read yet.")


def _change(results: Results) -> Table:
    rows: list[Row] = [
        (
            MEASURES[measure],
            _number(change.before, measure),
            _number(change.after, measure),
            _difference(change.difference, measure),
            _p_value(change.p_value),
            str(change.difference.readers),
            str(change.difference.cases),
        )
        for measure, change in results.change.items()
        if change.before is not None
    ]
    method = (
        "Means over readers, on the cases that each answered both times. The interval treats "
        "readers and cases as random (Obuchowski-Rockette)."
    )
    notes = [change.difference.note for change in results.change.values()]
    columns = ("Measure", "Before", "After", "Change", "p", "Readers", "Cases")
    note = _sentences([method if rows else None, *notes])
    return Table("Change after seeing the model", columns, rows, note)


def _measure_cells(accuracy: Mapping[Measure, Estimate]) -> Row:
    return tuple(_with_interval(accuracy.get(m, Estimate()), m) for m in MEASURES)


def _accuracy(results: Results) -> list[Table]:
    if not results.covid_cases + results.non_covid_cases:
        return [Table("Accuracy", (), [], "No truth was given, so accuracy can't be measured.")]
    tables = []
    for phase, found in results.phases.items():
        rows: list[Row] = [
            (name, str(reader.reads), str(reader.uninterpretable), *_measure_cells(reader.accuracy))
            for name, reader in found.readers.items()
        ]
        shown: list[Mapping[Measure, Estimate]] = [r.accuracy for r in found.readers.values()]
        if len(rows) > 1:
            totals = (str(found.reads), str(found.uninterpretable))
            rows.append(("Mean of readers", *totals, *_measure_cells(found.mean_accuracy)))
            shown.append(found.mean_accuracy)
        note = _sentences(estimate.note for accuracy in shown for estimate in accuracy.values())
        columns = ("Reader", "Reads", "CO-RADS 0", *MEASURES.values())
        tables.append(Table(f"Accuracy {results.phase_titles[phase]}", columns, rows, note))
    return tables


def _model(results: Results) -> list[Table]:
    model = results.model
    if model is None:
        return []
    ways = {"Left out": model.where_it_decides, "Counted as wrong": model.undecided_as_wrong}
    rows: list[Row] = [(way, *_measure_cells(accuracy)) for way, accuracy in ways.items()]
    tally = ", ".join(f"{model.verdicts.get(verdict, 0)} {verdict}" for verdict in HEADLINES)
    notes = [
        f"Its verdicts: {tally}. Uncertain and refused are not answers, so they are shown both "
        "ways. The AUC uses its probability, which uncertain cases have and refused ones do not.",
        *(estimate.note for estimate in model.where_it_decides.values()),
    ]
    has_truth = results.covid_cases + results.non_covid_cases
    columns = ("Uncertain and refused", *MEASURES.values())
    return [Table("The model alone", columns, rows if has_truth else [], _sentences(notes))]


def _switches(results: Results) -> list[Table]:
    total = results.switches
    if not total.pairs:
        return []
    counted = [(name, each) for name, each in results.switches_by_reader.items() if each.pairs]
    rows: list[Row] = [
        (
            name,
            _out_of(each.changed, each.pairs),
            _out_of(each.wrong_to_right, each.wrong_before),
            _out_of(each.right_to_wrong, each.right_before),
        )
        for name, each in counted + [("All readers", total)] * (len(counted) > 1)
    ]
    notes = ["A call is positive or negative. Right and wrong need the truth."]
    if results.model and total.right_before + total.wrong_before:
        notes.append(
            f"The new call was the model's verdict in {total.wrong_to_right_with_model} of the "
            f"{total.wrong_to_right} turned right and {total.right_to_wrong_with_model} of the "
            f"{total.right_to_wrong} turned wrong."
        )
    if total.to_or_from_uninterpretable:
        notes.append(f"Moves to or from CO-RADS 0, left out: {total.to_or_from_uninterpretable}.")
    columns = ("Reader", "Calls changed", "Wrong turned right", "Right turned wrong")
    return [Table("Calls that changed", columns, rows, _sentences(notes))]


def _agreement(results: Results) -> list[Table]:
    overall: list[Row] = []
    pairs: list[Row] = []
    pair_notes: list[str | None] = ["Linear and quadratic weights, over CO-RADS 1 to 5."]
    for phase, found in results.phases.items():
        if found.fleiss_kappa is not None:
            kappa = _with_interval(Estimate(found.fleiss_kappa, found.fleiss_kappa_interval))
            overall.append(
                (results.phase_titles[phase].capitalize(), kappa, str(found.fleiss_kappa_cases))
            )
        for pair in found.cohen_kappa:
            kappas = map(_with_interval, (pair.linear, pair.quadratic))
            pairs.append(
                (*pair.readers, *_phase_cell(results, phase), *kappas, str(pair.linear.cases))
            )
            pair_notes.append(pair.linear.note)
    method = "Over CO-RADS 1 to 5, on the cases that two or more readers answered."
    notes = [method if overall else None, *(p.fleiss_kappa_note for p in results.phases.values())]
    tables = [Table("Agreement", ("Reads", "Fleiss' kappa", "Cases"), overall, _sentences(notes))]
    if pairs:
        order = {reader: place for place, reader in enumerate(results.readers)}
        pairs.sort(key=lambda row: (order[row[0]], order[row[1]]))
        columns = ("Reader", "With", *_phase_cell(results, "Phase"), "Linear", "Quadratic", "Cases")
        tables.append(Table("Weighted Cohen's kappa", columns, pairs, _sentences(pair_notes)))
    return tables


def _time(results: Results) -> list[Table]:
    timed = {phase: found for phase, found in results.phases.items() if found.seconds}
    if not timed:
        return []
    rows: list[Row] = []
    for name in results.readers:
        readers = (found.readers.get(name) for found in timed.values())
        rows.append((name, *(_quartiles(r.seconds if r else None) for r in readers)))
    if len(rows) > 1:
        rows.append(("All readers", *(_quartiles(found.seconds) for found in timed.values())))
    columns = ("Reader", *(results.phase_titles[phase].capitalize() for phase in timed))
    return [Table("Seconds per case", columns, rows, "Median and quartiles, for each read.")]


def _usefulness(results: Results) -> list[Table]:
    rows: list[Row] = [
        (BACKBONE_TITLES.get(backbone, backbone), _quartiles(marks), str(marks.count))
        for backbone, marks in results.map_usefulness.items()
    ]
    columns = ("Map", "Median and quartiles", "Ratings")
    return [Table("Usefulness of the maps", columns, rows)] if rows else []


def _number(value: float | None, measure: Measure | None = None) -> str:
    if value is None:
        return NONE
    if measure in ("sensitivity", "specificity"):
        return f"{value:.1%}"
    return f"{value:.3f}" if measure else f"{round(value, 2) + 0:.2f}"


def _with_interval(estimate: Estimate, measure: Measure | None = None) -> str:
    if estimate.interval is None:
        return _number(estimate.value, measure)
    low, high = (_number(end, measure).rstrip("%") for end in estimate.interval)
    return f"{_number(estimate.value, measure)} ({low} to {high})"


def _difference(estimate: Estimate, measure: Measure) -> str:
    if estimate.value is None:
        return NONE
    scale, digits, unit = (1, 3, "") if measure == "auc" else (100, 1, " points")
    value, *ends = (
        f"{round(scale * each, digits) + 0:+.{digits}f}"
        for each in (estimate.value, *(estimate.interval or ()))
    )
    return f"{value}{unit} ({' to '.join(ends)})" if ends else f"{value}{unit}"


def _p_value(p: float | None) -> str:
    if p is None:
        return NONE
    return "<0.001" if p < 0.001 else f"{p:.3f}"


def _out_of(count: int, total: int) -> str:
    return f"{count} of {total} ({count / total:.1%})" if total else NONE


def _quartiles(summary: Quartiles | None) -> str:
    if summary is None:
        return NONE
    return f"{summary.median:.1f} ({summary.lower:.1f} to {summary.upper:.1f})"


def _sentences(notes: Iterable[str | None]) -> str:
    """Each once, in order."""
    return " ".join(dict.fromkeys(filter(None, notes)))
