import numpy as np
import pytest

from tests.baselines.surveys.samples import BODY, GOOD, HEADER, INCOMES, ROWS, stata_with, workbook

pytestmark = pytest.mark.filterwarnings("error")

NORTH, SOUTH = BODY[:23], BODY[23:]
SUMMED = {  # the file, and its first row that is no person
    "unnamed and first": (HEADER + ",180000,8\n" + BODY, 2),
    "first, with a median": (HEADER + ",180000,8\n,40000,2\n" + BODY, 2),
    "under any name": (HEADER + "Britain,180000,\n" + BODY, 2),
    "rounded": (GOOD + ",180001,8\n", 6),
    "weighted": (GOOD + ",360000,8\n", 6),
    "between statistics": (GOOD + ",45000,2\n,180000,8\n,40000,2\n", 6),
    "a named mean": (HEADER + "Mean,45000,2\n" + BODY, 2),
    "named in the second cell": (
        "w,name,income\n2,a,15000\n2,b,30000\n2,c,50000\n2,d,85000\n,Median,40000\n",
        6,
    ),
    "an unnamed mean": (GOOD + ",45000,2\n", 6),
    "a total of more people": (HEADER + "Total,999000,50\n" + BODY, 2),
    "subtotals": (f"{HEADER}{NORTH},45000,4\n{SOUTH},135000,4\n,180000,8\n", 4),
    "subtotals above": (f"{HEADER}North total,45000,4\n{NORTH}South total,135000,4\n{SOUTH}", 2),
    "named subtotals": (f"{HEADER}{NORTH}Subtotal,45000,4\n{SOUTH}Subtotal,135000,4\n", 4),
    "with a code in it": (GOOD + "e,77,2\n,180077,10\n", 7),
    "workbook": (workbook(a=[*ROWS, ["TOTAL:", 180000, 8]]), 6),
    "stata": (stata_with(180000, "int32"), 5),
}


@pytest.mark.parametrize("kind", SUMMED)
def test_a_summary_is_refused_until_a_flag_decides(kind, read):
    saved, row = SUMMED[kind]
    with pytest.raises(ValueError, match=f", row {row}: .*--totals drop.*--totals keep"):
        read(saved, missing_codes=["77"])
    assert read(saved, totals="drop", missing_codes=["77"]).incomes.tolist() == INCOMES
    assert len(read(saved, None, totals="keep", missing_codes=["77"]).incomes) > len(INCOMES)


def test_two_people_have_a_total_only_if_it_has_no_name(read):
    with pytest.raises(ValueError, match="row 4: 30 is the sum"):
        read("id,income\n1,10\n2,20\n,30\n", None)
    with pytest.raises(ValueError, match="row 4: 30 is the sum"):
        read("id,income,name\n1,10,a\n2,20,b\n3,30,Total\n", None)
    assert read("id,income\n1,10\n2,20\n3,30\n", None).incomes.tolist() == [10, 20, 30]


def test_a_person_who_earns_as_much_as_all_others_stays_if_the_total_counts_it(read):
    saved = GOOD + "Ed,180000,2\nTotal,360000,10\n"
    assert read(saved, totals="drop").incomes.tolist() == [*INCOMES, 180000]


@pytest.mark.parametrize("n", range(4, 12))
def test_evenly_spaced_incomes_hold_no_total(n, read):
    incomes = list(range(10, 10 * n + 1, 10))
    assert read("\n".join(map(str, ["income", *incomes])), None).incomes.tolist() == incomes


@pytest.mark.parametrize("seed", range(5))
def test_ordinary_people_raise_no_doubt_and_their_total_is_found_anywhere(seed, read):
    rng = np.random.default_rng(seed)
    incomes = [*rng.lognormal(10, 1, 300).round(-4).tolist(), 99999, 1e6]
    names = rng.choice(["", "good", "average", "Total Energies", "Sum Ting"], len(incomes))
    rows = [f"{name},{income}" for name, income in zip(names, incomes, strict=True)]
    assert read("\n".join(["x,income", *rows]), None).incomes.tolist() == incomes
    rows.insert(rng.integers(len(rows)), f",{sum(incomes)}")
    assert read("\n".join(["x,income", *rows]), None, totals="drop").incomes.tolist() == incomes
