from huggingface_hub import ModelCard
from markdown_it import MarkdownIt

from covfuse.model.bundle.schema import Architecture, BundleInfo, DataCredit, Figure, Thresholds
from covfuse.reports.wording import CAVEATS
from train.publish.card import model_card

BARE = BundleInfo(
    name="bare",
    architecture=Architecture(kind="evidence", input_shape=(8, 8), hidden_units=2),
    thresholds=Thresholds(low=0.35, high=0.65),
)
AUC = Figure(
    group="Unseen site",
    measure="AUC",
    value=0.9123,
    unit="number",
    interval=(0.85, 0.96),
    basis="143 studies",
)
SENSITIVITY = Figure(
    group="Unseen patients", measure="Sensitivity", value=0.875, unit="share", basis="7 of 8"
)


def html(card):
    return MarkdownIt("commonmark").enable("table").render(card.text)


def test_the_card_has_the_bundles_metadata_results_plots_credits_and_limits():
    info = BARE.model_copy(
        update={
            "figures": (AUC, SENSITIVITY),
            "data": (DataCredit(name="Set", use="training", credit="Makers", licence="CC BY"),),
            "known_failures": ("Misses small lesions.",),
        }
    )
    card = ModelCard(model_card(info, "lab/model", ["plots/roc curve.png"]))
    assert card.data.license == "cc-by-nc-sa-4.0"
    results = [(r.dataset_name, r.metric_name, r.metric_value) for r in card.data.eval_results]
    assert results == [("Unseen site", "AUC", 0.9123), ("Unseen patients", "Sensitivity", 0.875)]
    page = html(card)
    for expected in (
        *CAVEATS,
        "<td>0.912 (0.850 to 0.960)</td>",
        "<td>87.5%</td>",
        "<td>Makers</td>",
        "<li>Misses small lesions.</li>",
        'src="plots/roc%20curve.png"',
        "0.65 or more",
        "below 0.35",
        "--model lab/model",
        "may not be used commercially",
    ):
        assert expected in page
    assert page.index("Unseen site") < page.index("Unseen patients")


def test_a_bundle_without_results_claims_none():
    card = ModelCard(model_card(BARE, "lab/model", []))
    assert card.data.eval_results is None
    assert "has not been evaluated" in card.text


def test_names_stay_text():
    name = "a|b\n---\n<img src=x> [link](y) *c*: {{ 1 }}"
    figure = AUC.model_copy(update={"basis": name})
    info = BARE.model_copy(update={"name": name, "figures": (figure,)})
    card = ModelCard(model_card(info, "lab/model", []))
    shown = "a|b --- &lt;img src=x&gt; [link](y) *c*: {{ 1 }}"
    assert f"<h1>{shown}</h1>" in html(card)
    assert f"<td>{shown}</td>" in html(card)
    assert card.data.model_name == name
