"""A study's results as a PDF report."""

from reportlab.platypus import CondPageBreak, Flowable, KeepTogether

from covfuse.reports.pdf import layout
from covfuse.reports.pdf.layout import HEADING, NOTE, TITLE, text
from covfuse.review.exports.plots import result_plots
from covfuse.review.exports.tables import Table, disagreement_table, result_tables
from covfuse.review.stats.results import Results
from covfuse.review.stats.study import Study

_TITLE = "covfuse reader study"
_LONG_TABLE_ROWS = 40
_ROOM_FOR_A_START = 90
"""In points: a heading, the columns' titles and a row or two."""


def results_pdf(study: Study, results: Results) -> bytes:
    """The findings, then the plots, then the long lists."""
    story = [text(_TITLE, TITLE)]
    for label, value in (("Session", study.name), ("Model", study.model_version)):
        if value:
            story.append(text(f"{label}: {value}"))
    findings = result_tables(results)
    lists = [table for table in findings if len(table.rows) > _LONG_TABLE_ROWS]
    for table in findings:
        if table not in lists:
            story += _section(table)
    for plot in result_plots(results):
        picture = layout.picture(plot.png)
        story.append(
            KeepTogether([text(plot.title, HEADING), picture, text(plot.description, NOTE)])
        )
    for table in (*lists, disagreement_table(results)):
        story += _section(table)
    return layout.build_pdf(_TITLE, story)


def _section(table: Table) -> list[Flowable]:
    story = [CondPageBreak(_ROOM_FOR_A_START), text(table.title, HEADING)]
    if table.rows:
        story.append(layout.table(table.columns, table.rows))
    return [*story, text(table.note, NOTE)]
