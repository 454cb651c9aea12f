import struct

import pytest

from tests.baselines.surveys.samples import GOOD, INCOMES, ROWS, stata_with, workbook

pytestmark = pytest.mark.filterwarnings("error")


GAPS = {row: GOOD + row for row in ("e,,2", "e,NA,2", "e,.,2", "e,.b,2", "e,9,", "e,9,-1", "Notes")}
GAPS["stata .a"] = stata_with(7777, "int32", value_labels={"income": {7777: "Refused"}}).replace(
    *map(struct.Struct("<i").pack, (7777, 2147483622))
)
GAPS["excel"] = workbook(a=[*ROWS, ["Ed", "#N/A", 2]])


@pytest.mark.parametrize("kind", GAPS)
def test_a_missing_value_is_refused_or_left_out(kind, read):
    with pytest.raises(ValueError, match=r"row [56] .*--skip-missing"):
        read(GAPS[kind])
    survey = read(GAPS[kind], skip_missing=True)
    assert survey.incomes.tolist() == INCOMES
    assert survey.notes[-1].startswith("Left out 1 row where")


@pytest.mark.parametrize("loss", ["-700", "\u2212700", "(700)", "700-", "-$700", "$-7e2", "($700)"])
def test_a_loss_is_refused_dropped_or_counted_as_zero(loss, read):
    saved = f"{GOOD}e,{loss},2\n"
    with pytest.raises(ValueError, match=r"row 6 .*negative.*--losses"):
        read(saved, skip_missing=True)
    assert read(saved, losses="drop").incomes.tolist() == INCOMES
    assert read(saved, losses="zero").incomes.tolist() == [*INCOMES, 0]


@pytest.mark.parametrize("cell", ["refused", "-", "10-20", "5k", "1$5", "12%", "\u0663"])
def test_other_text_is_never_skipped_unasked(cell, read):
    with pytest.raises(ValueError, match=r"row 6 .*not a number"):
        read(f"{GOOD}e,{cell},2\n", skip_missing=True, losses="drop")
    assert read(f"{GOOD}e,{cell},2\n", missing_codes=[cell.upper()]).incomes.tolist() == INCOMES


@pytest.mark.parametrize("other", ["€9", "9 GBP", "C$9", "9 kr."])
def test_a_column_of_several_currencies_is_refused(other, read):
    with pytest.raises(ValueError, match=r"row 7 .* is not in \$\. Convert"):
        read(f"{GOOD}e,$9,2\nf,{other},2\n")


def test_further_columns_line_up_with_the_rows_that_are_kept(read):
    saved = "income;w;Ela\n10;1;0,2\n-5;1;0,3\n20;2;\n999;1;0,5\n30;3;-0,6\n"
    options = {"skip_missing": True, "losses": "drop", "missing_codes": ["999"]}
    survey = read(saved, others=["ela", "w"], **options)
    assert survey.incomes.tolist() == [10, 30]
    assert {name: each.tolist() for name, each in survey.others.items()} == {
        "ela": [0.2, -0.6],
        "w": [1, 3],
    }


def test_false_in_a_workbook_is_not_a_zero(read):
    saved = workbook(a=[["income"], [30000], [False], [0], [0], [1], [True]])
    with pytest.raises(ValueError, match=r"row 3 holds 'False'[^;]*; row 7 holds 'True'[^;]*$"):
        read(saved, None)
    assert read(saved, None, missing_codes=["FALSE", "true"]).incomes.tolist() == [30000, 0, 0, 1]


@pytest.mark.parametrize("encoding", ["utf-8", "cp1252", "utf-16"])
@pytest.mark.parametrize(
    ("cell", "typed"),
    [("Weiß nicht", "weiß nicht"), ("REFUSÉ", "refuse\u0301"), ("Don\u2019t know", "don't know")],
)
def test_a_word_for_no_answer_is_found_in_the_usual_encodings(cell, typed, encoding, read):
    saved = f"{GOOD}e,{cell},2\n".encode(encoding)
    assert read(saved, missing_codes=[typed]).incomes.tolist() == INCOMES


def test_a_word_in_another_encoding_needs_the_flag(read):
    saved, codes = f"{GOOD}e,Weiß nicht,2\n".encode("mac-roman"), ["weiß nicht"]
    with pytest.raises(ValueError, match=r"row 6 .*not a number.*--encoding"):
        read(saved, missing_codes=codes)
    assert read(saved, missing_codes=codes, encoding="mac-roman").incomes.tolist() == INCOMES


@pytest.mark.parametrize("delimiter", ",;\t|")
@pytest.mark.parametrize("last", ["18.500", "950"])
def test_a_point_before_three_digits_is_never_guessed(delimiter, last, read):
    saved = f"income,w\n43.280,1.5\n{last},2\n".replace(",", delimiter)
    with pytest.raises(ValueError, match=r"row 2: '43.280' is ambiguous.*--decimal"):
        read(saved)
    assert read(saved, decimal=".").incomes[0] == 43.28
    assert read(saved, None, decimal=",").incomes[0] == 43280


def test_weights_need_no_mark_where_it_leaves_their_ratios_alone(read):
    assert read("income,w\n5,1.250\n7,2.500\n").weights.tolist() == [1.25, 2.5]
    with pytest.raises(ValueError, match=r"column 'w'.*--decimal"):
        read("income,w\n5,1.250\n7,950\n")


def test_leaving_out_every_row_is_an_error(read):
    with pytest.raises(ValueError, match=r"no rows left\. Left out 4 rows where 'w'"):
        read(GOOD, missing_codes=["2"])
