import numpy as np
import pandas as pd
import pytest

from tests.baselines.surveys.samples import GOOD, INCOMES, stata, stata_with

pytestmark = pytest.mark.filterwarnings("error")

CODED = {
    "999999": GOOD + "e,999999.0,2",
    "9999997": GOOD + 'e,"9,999,997",2',
    "8888888": GOOD + "e,5,8888888",
    "9999": GOOD + "e,9999,2\nf,9999,2",
    "-9": GOOD + "e,-9,2",
    "-88": GOOD + "e,-88,2",
    "999999999": stata_with(999999999, "float32"),
    "98": stata_with(98, "int32", value_labels={"income": {98: "Refused"}}),
    "0": stata_with(0, "int32", value_labels={"income": {0: "No answer"}}),
}


@pytest.mark.parametrize("code", CODED)
def test_a_code_is_refused_until_a_flag_decides(code, read):
    with pytest.raises(ValueError, match=f"--missing-codes {code},.* --keep-codes {code}$"):
        read(CODED[code], losses="zero")
    assert read(CODED[code], missing_codes=[code]).incomes.tolist() == INCOMES
    assert len(read(CODED[code], keep_codes=[code], losses="zero").incomes) > len(INCOMES)


def test_a_short_code_is_refused_where_it_towers_over_the_amounts(read):
    with pytest.raises(ValueError, match="--missing-codes 9999,"):
        read("income\n15\n30\n9999\n", None)
    assert read("income\n15\n30000\n9999\n", None).incomes.tolist() == [15, 30000, 9999]


def test_a_code_may_go_by_its_label(read):
    assert read(CODED["98"], missing_codes=["refused"]).incomes.tolist() == INCOMES


def test_among_many_like_it_an_amount_is_no_code_unless_it_is_heaped(read):
    incomes = [*np.random.default_rng(0).integers(900_000, 1_100_000, 200).tolist(), 999999]
    saved = "\n".join(map(str, ["income", *incomes]))
    assert read(saved, None).incomes.tolist() == incomes
    with pytest.raises(ValueError, match="holds 999999 in 5 of its rows, from row 202"):
        read(saved + "\n999999" * 4, None)


def test_labelled_bands_need_their_amounts(read):
    labels = {0: "under 10,000", 1: "10,000 to 19,999", 2: "20,000 or more", 9: "Refused"}
    saved = stata(pd.DataFrame({"income": [2, 0, 9, 1, 2]}), value_labels={"income": labels})
    with pytest.raises(ValueError, match=r"0 \('under 10,000'\).*--bands 0=AMOUNT,1=AMOUNT"):
        read(saved, None)
    bands = {"0": 5, "1": 15, "20,000 or more": 30}
    with pytest.raises(ValueError, match="row 3 holds '9', which is in no band"):
        read(saved, None, bands=bands)
    assert read(saved, None, bands=bands, missing_codes=["9"]).incomes.tolist() == [30, 5, 15, 30]
    assert read(saved, None, keep_codes=list("0129")).incomes.tolist() == [2, 0, 9, 1, 2]
