import pytest

from covfuse import InputError
from train.data.datasets import read_dataset
from train.data.kaggle import fetch_soares


def test_the_set_is_downloaded_once_and_reads_as_class_folders(kaggle):
    samples = read_dataset(fetch_soares())
    assert [(sample.source, sample.is_covid) for sample in samples] == [
        ("soares", True),
        ("soares", False),
    ]
    assert read_dataset(fetch_soares()) == samples
    assert kaggle.downloads == ["sarscov2-ctscan-dataset"]


def test_a_refusal_says_how_to_get_the_set_by_hand(kaggle):
    kaggle.status = 403
    with pytest.raises(InputError, match=r"Download https://www\.kaggle\.com/datasets/"):
        fetch_soares()
