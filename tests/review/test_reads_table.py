import openpyxl
import pytest

from covfuse import InputError
from covfuse.review.reads_table import MAX_READERS, read_study
from covfuse.review.stats.study import ReadRow

HEADER = "reader,case,phase,corads,score,truth\n"
READS = [ReadRow("Reader 1", "c1", "before", 4, 72.5), ReadRow("Reader 1", "c1", "after", 0)]


def read(tmp_path, text):
    path = tmp_path / "reads.csv"
    path.write_text(text, encoding="utf-8")
    return read_study(path)


@pytest.mark.parametrize(
    "text",
    [
        HEADER + "Reader 1,c1,before,4,72.5,1\nReader 1,c1,after,0,,1\n",
        "Truth;CO-RADS;Phase;Case ID;Reader;Likelihood\n"
        "COVID;CO-RADS 4;Before;c1;Reader 1;72,5 %\n;0,0;AFTER;C1;reader  1;NA\n",
        HEADER + "Reader 1,c1,Pre.,\uff14,72.5,\nReader 1,c1,post,0.0,,\nReader 2,c1,pre,,,yes\n",
        HEADER + "Reader 1,c1,before,4,72.5,1\n" * 2 + "Reader 1,c1,after,0,,1\n",
    ],
    ids=["clean", "as typed", "a missing read", "a row twice"],
)
def test_a_table_as_people_write_it_gives_the_same_study(tmp_path, text):
    study = read(tmp_path, text)
    assert (study.reads, study.truth) == (READS, {"c1": True})


def test_a_workbook_with_only_the_needed_columns(tmp_path):
    book = openpyxl.Workbook()
    for row in (["reader", "case", "phase", "corads"], [1, 7, "before", 5.0]):
        book.active.append(row)
    book.save(tmp_path / "reads.xlsx")
    assert read_study(tmp_path / "reads.xlsx").reads == [ReadRow("1", "7", "before", 5)]


@pytest.mark.parametrize(
    ("rows", "message"),
    [
        ("a,c1,before,6,,", "row 2: corads is '6'"),
        ("a,c1,before,3.5,,", "row 2: corads is '3.5'"),
        ("a,c1,during,3,,", "row 2: phase is 'during'"),
        ("a,c1,before,3,140,", "row 2: score is 140"),
        (",c1,before,3,,", "row 2: reader is empty"),
        ("a,c1,before,3,,\na,c1,before,4,,", "row 3: the before read of c1 by a differs .* row 2"),
        ("a,c1,before,3,,1\nb,c1,before,3,,0", "row 3: the truth of c1 differs .* row 2"),
        ("a,c1,before,,,1", "has no reads"),
        ("\n".join(f"r{n},c1,before,3,," for n in range(MAX_READERS + 1)), "more than 200 readers"),
    ],
    ids=lambda value: value[:24],
)
def test_a_bad_row_is_named_with_its_cause(tmp_path, rows, message):
    with pytest.raises(InputError, match=message):
        read(tmp_path, HEADER + rows)
