"""The model card, written from the bundle alone."""

import re
from collections.abc import Sequence
from pathlib import Path

import jinja2
from huggingface_hub import EvalResult, ModelCardData

from covfuse.model.bundle.schema import BundleInfo
from covfuse.reports.figures import figure_groups
from covfuse.reports.wording import CAVEATS


def model_card(info: BundleInfo, repo_id: str, plots: Sequence[str]) -> str:
    """Markdown with the Hub's front matter. `plots` are paths in the repo."""
    return render(
        "model_card.md",
        info,
        front_matter=_metadata(info).to_yaml(line_break="\n"),
        repo_id=repo_id,
        caveats=CAVEATS,
        plots={path: Path(path).stem for path in plots},
    )


def render(template: str, info: BundleInfo, **values: object) -> str:
    """One of this folder's Markdown templates, about a bundle."""
    templates = jinja2.Environment(
        loader=jinja2.FileSystemLoader(Path(__file__).parent),
        trim_blocks=True,
        keep_trailing_newline=True,
        undefined=jinja2.StrictUndefined,
    )
    templates.filters["text"] = _plain_text
    groups = figure_groups(info.figures)
    return templates.get_template(template).render(info=info, groups=groups, **values)


def _metadata(info: BundleInfo) -> ModelCardData:
    results = [
        EvalResult(
            task_type="image-classification",
            dataset_type=_slug(figure.group),
            dataset_name=figure.group,
            metric_type=_slug(figure.measure),
            metric_name=figure.measure,
            metric_value=round(figure.value, 4),
        )
        for figure in info.figures
    ]
    return ModelCardData(
        license=info.licence,
        library_name="covfuse",
        pipeline_tag="image-classification",
        tags=["medical", "chest-ct", "covid-19", "grad-cam", "vgg16", "resnet50"],
        model_name=info.name if results else None,
        eval_results=results or None,
    )


def _slug(text: str) -> str:
    return re.sub(r"\W+", "-", text.lower()).strip("-")


def _plain_text(text: str) -> str:
    """Names come from users' folders, and must not turn into Markdown or HTML."""
    return re.sub(r"[\\`*_\[\]<>|&$~]", r"\\\g<0>", " ".join(text.split()))
