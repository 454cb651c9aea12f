import struct

import numpy as np
import pytest

from tests.baselines.surveys.samples import (
    BODY,
    FRAME,
    GOOD,
    HEADER,
    INCOMES,
    ROWS,
    stata,
    workbook,
)

pytestmark = pytest.mark.filterwarnings("error")


def stata_with(income, dtype, **options):
    frame = FRAME.copy()
    frame.loc[4] = ["Ed", income, 2]
    return stata(frame.astype({"income": dtype}), **options)


GAPS = {row: GOOD + row for row in ("e,,2", "e,NA,2", "e,.,2", "e,.b,2", "e,9,", "e,9,-1", "Notes")}
GAPS["stata .a"] = stata_with(7777, "int32").replace(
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


CODED = {
    "999999": GOOD + "e,999999.0,2",
    "9999997": GOOD + 'e,"9,999,997",2',
    "8888888": GOOD + "e,5,8888888",
    "-9": GOOD + "e,-9,2",
    "999999999": stata_with(999999999, "float32"),
    "98": stata_with(98, "int32", value_labels={"income": {98: "Refused"}}),
}


@pytest.mark.parametrize("code", CODED)
def test_a_code_is_warned_of_with_the_flag_that_removes_it(code, read):
    with pytest.warns(UserWarning, match=f"--missing-codes {code}$"):
        read(CODED[code], losses="zero")
    assert read(CODED[code], missing_codes=[code]).incomes.tolist() == INCOMES


@pytest.mark.parametrize(
    ("above", "below", "row"),
    [
        (",180000,8\n", "", 2),
        (",180000,8\n,40000,2\n", "", 2),
        ("", ",180001,8\n", 6),
        ("", ",360000,8\n", 6),
        ("", ",180000,8\n,40000,2\n", 6),
        ("", ",45000,2\n,180000,8\n,40000,2\n", 7),
    ],
)
def test_a_row_of_totals_is_warned_of(above, below, row, read):
    with pytest.warns(UserWarning, match=f"row {row}: .* is the sum of the others"):
        read(HEADER + above + BODY + below)


def test_ordinary_incomes_raise_no_doubt(read):
    incomes = np.random.default_rng(0).lognormal(10, 1.5, 300).round(-3).tolist()
    incomes += [99999, 1e6, 1e8]
    assert read("\n".join(map(str, ["income", *incomes])), None).incomes.tolist() == incomes


def test_a_row_named_as_a_summary_is_warned_of_or_refused(read):
    with pytest.warns(UserWarning, match="row 2 is named 'Mean'"):
        read(HEADER + "Mean,45000,2\n" + BODY)
    with pytest.raises(ValueError, match="row 6: 'TOTAL:' is not a person"):
        read(workbook(a=[*ROWS, ["TOTAL:", 180000, 8]]))


def test_further_columns_line_up_with_the_rows_that_are_kept(read):
    saved = "income;w;Ela\n10;1;0,2\n-5;1;0,3\n20;2;\n999;1;0,5\n30;3;-0,6\n"
    options = {"skip_missing": True, "losses": "drop", "missing_codes": ["999"]}
    survey = read(saved, others=["ela", "w"], **options)
    assert survey.incomes.tolist() == [10, 30]
    assert {name: each.tolist() for name, each in survey.others.items()} == {
        "ela": [0.2, -0.6],
        "w": [1, 3],
    }


def test_leaving_out_every_row_is_an_error(read):
    with pytest.raises(ValueError, match=r"no rows left\. Left out 4 rows where 'w'"):
        read(GOOD, missing_codes=["2"])
