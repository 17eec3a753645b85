"""The look that every PDF shares: page, type, tables and pictures."""

import io
import threading
from collections.abc import Sequence
from datetime import datetime

from reportlab import rl_config
from reportlab.lib.colors import HexColor
from reportlab.lib.pagesizes import A4
from reportlab.lib.styles import ParagraphStyle
from reportlab.lib.units import mm
from reportlab.lib.utils import ImageReader
from reportlab.pdfbase.pdfmetrics import stringWidth
from reportlab.pdfgen.canvas import Canvas
from reportlab.platypus import Flowable, Image, LongTable, Paragraph, SimpleDocTemplate

from covfuse.reports.pdf.fonts import BOLD, REGULAR, markup, register_fonts
from covfuse.reports.wording import DEVICE_CAVEAT

INK, MUTED, LINE, SHADE = map(HexColor, ("#16202a", "#55626e", "#cfd6dc", "#f1f4f6"))
MARGIN = 18 * mm
WIDTH = A4[0] - 2 * MARGIN - 12  # ReportLab pads its frame by 6 points on each side

BODY = ParagraphStyle("body", fontName=REGULAR, fontSize=9, leading=13, textColor=INK, spaceAfter=3)
NOTE = ParagraphStyle("note", BODY, fontSize=7.5, leading=10.5, textColor=MUTED, spaceBefore=3)
TITLE = ParagraphStyle("title", BODY, fontName=BOLD, fontSize=16, leading=21)
HEADING = ParagraphStyle(
    "heading", BODY, fontName=BOLD, fontSize=10.5, spaceBefore=11, spaceAfter=5
)
CELL = ParagraphStyle("cell", BODY, fontSize=7.5, leading=9.5, spaceAfter=0)
_COLUMN_TITLE = ParagraphStyle("column", CELL, fontName=BOLD)

_LONGEST_CELL = 600
"""A row can't be taller than a page."""
_BUILDING = threading.Lock()
"""ReportLab reads a font's glyphs through one file position that all documents share."""


def text(words: str, style: ParagraphStyle = BODY) -> Paragraph:
    register_fonts()
    return Paragraph(markup(words, style.fontName), style)


def table(columns: Sequence[str], rows: Sequence[Sequence[str]]) -> Flowable:
    """Fills the page's width, wraps long cells, and repeats its header on each page."""
    cells = [[text(title, _COLUMN_TITLE) for title in columns]]
    cells += [[text(_shortened(cell), CELL) for cell in row] for row in rows]
    wanted = [
        12
        + max(
            [min(stringWidth(title, BOLD, CELL.fontSize), WIDTH / 7)]
            + [min(stringWidth(row[column], REGULAR, CELL.fontSize), WIDTH / 3) for row in rows]
        )
        for column, title in enumerate(columns)
    ]
    style = [
        ("BACKGROUND", (0, 0), (-1, 0), SHADE),
        ("LINEBELOW", (0, 0), (-1, -1), 0.4, LINE),
        ("VALIGN", (0, 0), (-1, -1), "TOP"),
        ("LEFTPADDING", (0, 0), (-1, -1), 4),
        ("RIGHTPADDING", (0, 0), (-1, -1), 2),
    ]
    widths = [WIDTH * width / sum(wanted) for width in wanted]
    return LongTable(cells, widths, repeatRows=1, style=style, splitInRow=1)


def picture(content: bytes, width: float = WIDTH) -> Flowable:
    """From a PNG or a JPEG."""
    columns, rows = ImageReader(io.BytesIO(content)).getSize()
    scale = min(width / columns, 0.7 * A4[1] / rows)
    return Image(io.BytesIO(content), columns * scale, rows * scale)


def build_pdf(title: str, story: list[Flowable]) -> bytes:
    """Every page's foot says that this is no medical device, and when the report was made."""
    made = datetime.now().astimezone().strftime("%Y-%m-%d %H:%M %z")

    def foot(canvas: Canvas, document: SimpleDocTemplate) -> None:
        canvas.setFont(REGULAR, 7)
        canvas.setFillColor(MUTED)
        canvas.drawString(MARGIN + 6, 10 * mm, DEVICE_CAVEAT)
        canvas.drawRightString(MARGIN + 6 + WIDTH, 10 * mm, f"{made} · page {document.page}")

    buffer = io.BytesIO()
    margins = {f"{side}Margin": MARGIN for side in ("left", "right", "top", "bottom")}
    document = SimpleDocTemplate(buffer, pagesize=A4, title=title, author="covfuse", **margins)
    with _BUILDING:
        # ReportLab's only switch is global. Its ASCII85 step would take most of the time.
        ascii85, rl_config.useA85 = rl_config.useA85, False
        try:
            document.build(story, onFirstPage=foot, onLaterPages=foot)
        finally:
            rl_config.useA85 = ascii85
    return buffer.getvalue()


def _shortened(cell: str) -> str:
    return cell if len(cell) <= _LONGEST_CELL else f"{cell[:_LONGEST_CELL]}…"
