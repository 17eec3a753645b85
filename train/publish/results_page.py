"""`python -m train.publish.results_page` writes the built-in model's figures into the docs."""

from pathlib import Path

from covfuse.model.bundle.files import read_info
from covfuse.model.bundle.locate import DEFAULT_BUNDLE
from covfuse.model.bundle.schema import BundleInfo
from train.publish.card import render

PAGE = Path(__file__).resolve().parents[2] / "docs" / "results.md"
START = "<!-- From weights/bundle.json, by: python -m train.publish.results_page -->\n"
END = "<!-- End of the figures from the bundle -->\n"


def with_figures(page: str, info: BundleInfo) -> str:
    """The page, with whatever stood between its two marks replaced."""
    before, rest = page.split(START)
    _, after = rest.split(END)
    return f"{before}{START}\n{render('results.md', info)}\n{END}{after}"


if __name__ == "__main__":
    PAGE.write_text(with_figures(PAGE.read_text("utf-8"), read_info(DEFAULT_BUNDLE)), "utf-8")
