from types import SimpleNamespace

from train.credits import SCORED_ONLY, data_credits, training_credits


def test_a_bundle_credits_what_its_parent_learned_from_but_not_what_it_was_scored_on():
    uses = {"soares": "training", "sirm": "training", "mosmed": SCORED_ONLY}
    parent = SimpleNamespace(data=data_credits(uses))
    credits = training_credits({"soares": "test", "ward 7": "test"}, parent, "through the parent")
    assert [(each.name, each.use, each.licence) for each in credits] == [
        ("soares", "test", "CC BY-NC-SA 4.0"),
        ("ward 7", "test", "not stated"),
        ("ImageNet", "starting weights", "ImageNet's terms: non-commercial research"),
        ("sirm", "through the parent", "non-commercial"),
    ]
