from collections import Counter
from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from PIL import Image

from covfuse.errors import InputError
from train.data.blocks import with_blocks
from train.data.datasets import read_dataset
from train.data.sample import Sample
from train.data.split import split_samples


def noise(seed):
    return np.random.default_rng(seed).integers(0, 200, (32, 32), np.uint8)


def class_folders(folder, count):
    for label, name in enumerate(("non-COVID", "COVID")):
        (folder / name).mkdir()
        for number in range(count):
            Image.fromarray(noise([label, number])).save(folder / name / f"{number}.png")
    return folder


def numbers(samples):
    return [int(sample.path.stem) for sample in samples if sample.is_covid]


@pytest.fixture(scope="module")
def files(tmp_path_factory):
    return sorted(class_folders(tmp_path_factory.mktemp("noise"), 60).glob("*/*.png"))


@settings(max_examples=25, deadline=None, derandomize=True)
@given(st.lists(st.tuples(st.integers(0, 14), st.sampled_from([True, False, None])), max_size=100))
def test_no_patient_is_in_two_parts_whatever_the_order(files, rows):
    samples = [Sample(f, "site", label, str(p)) for f, (p, label) in zip(files, rows, strict=False)]
    split, backwards = split_samples(samples), split_samples(samples[::-1])
    parts = [split.train, split.validation, split.test]
    assert Counter(s for part in parts for s in part) == Counter(samples)
    assert sum(len({s.patient for s in part}) for part in parts) == len({p for p, _ in rows})
    assert (split.test, split.validation) == (backwards.test[::-1], backwards.validation[::-1])
    assert any(s.is_covid for s in split.train) == any(s.is_covid for s in samples)


def test_patients_are_split_60_20_20_in_each_class_and_source(files):
    samples = [
        Sample(f, f"site {i // 60}", i % 60 < 20, str(i % 60 // 2)) for i, f in enumerate(files)
    ]
    split = split_samples(samples)
    for part, fifths in ((split.train, 3), (split.validation, 1), (split.test, 1)):
        assert Counter((s.source, s.is_covid) for s in part) == {
            (site, label): fifths * (4 if label else 8)
            for site in ("site 0", "site 1")
            for label in (True, False)
        }


@pytest.mark.parametrize(
    ("count", "test", "validation", "train"),
    [(1, [], [], [0]), (3, [0], [1], [2]), (12, [0, 1, 2], [3, 4], list(range(5, 12)))],
)
def test_small_class_folders_are_cut_into_runs(tmp_path, count, test, validation, train):
    split = split_samples(read_dataset(class_folders(tmp_path, count)))
    assert list(map(numbers, (split.test, split.validation, split.train))) == [
        test,
        validation,
        train,
    ]


def test_what_resembles_a_held_back_slice_is_dropped(tmp_path):
    class_folders(tmp_path, 10)
    for number, like in ((2, 0), (7, 1), (8, 3), (9, 5)):
        similar = noise([1, like]) + noise(number) // 4
        Image.fromarray(similar).resize((64, 64), 0).save(tmp_path / f"COVID/{number}.png")
    split = split_samples(read_dataset(tmp_path))
    assert (numbers(split.dropped), numbers(split.test)) == ([2, 7, 8], [0, 1])


def test_soares_loses_its_recurring_patients_and_little_else(real_data):
    split = split_samples(read_dataset(real_data / "soares"))
    dropped = {sample.path.stem for sample in split.dropped}
    assert {"Non-Covid (1225)", "Non-Covid (988)", "Non-Covid (950)"} <= dropped
    assert (len(split.test), len(dropped) < 60) == (501, True)


def test_radiopaedia_holds_back_lesions_and_trains_on_the_richest(real_data):
    split = split_samples(read_dataset(real_data / "radiopaedia"))
    assert all(sum(s.is_covid is True for s in p) >= 10 for p in (split.test, split.validation))
    assert {sample.patient for sample in split.train} >= {"v9", "v1", "v4"}


@pytest.mark.parametrize("has_ids", [True, False])
def test_over_the_five_folds_each_slice_is_tested_once_and_never_beside_its_patient(files, has_ids):
    samples = [
        Sample(f, "site", i < 60, str(i // 2) if has_ids else "") for i, f in enumerate(files)
    ]
    samples = with_blocks(samples)
    splits = [split_samples(samples, fold) for fold in range(5)]
    tested = Counter(sample for split in splits for sample in split.test)
    assert set(tested.values()) == {1}
    assert len(tested) == (116 if has_ids else 120)  # a patient of each class always trains
    for split, following in zip(splits, splits[1:] + splits[:1], strict=True):
        assert split.validation == following.test
        fitted_on = {sample.patient for sample in split.train + split.validation}
        assert not fitted_on & {sample.patient for sample in split.test}


def test_a_patient_can_be_held_out_by_name(tmp_path):
    samples = [
        replace(s, patient=f"p{s.path.stem}", block=None)
        for s in read_dataset(class_folders(tmp_path, 10))
    ]
    trained = split_samples(samples).train[0].patient
    split = split_samples(samples, held_out=[trained.upper()])
    assert {each for each in samples if each.patient == trained} <= set(split.test)
    with pytest.raises(InputError, match="No patient is called p99"):
        split_samples(samples, held_out=["p99"])
