import pytest

from tests.baselines.surveys.samples import INCOMES, ROWS, workbook, zipped

pytestmark = pytest.mark.filterwarnings("error")


@pytest.mark.parametrize("error", ["#N/A", "#DIV/0!", "#VALUE!", "#NAME?"])
def test_an_error_alone_in_a_row_is_a_missing_value(error, read):
    for saved in (workbook(a=[["income"], [5], [error], [7]]), f"income\n5\n{error}\n7\n"):
        with pytest.raises(ValueError, match=r"row 3 is missing \(#.*--skip-missing"):
            read(saved, None)
        assert read(saved, None, skip_missing=True).incomes.tolist() == [5, 7]
    with pytest.raises(ValueError, match="row 6 is missing"):
        read(workbook(a=[*ROWS, [error] * 3]))


def test_a_gap_in_a_single_column_is_missing_where_it_may_be_an_error(read):
    cells = ['"string"><text:p>income</text:p>', '"float" office:value="5">']
    cells += ['"string" office:string-value=""><text:p>#N/A</text:p>', '"float" office:value="7">']
    rows = "".join(
        f"<table:table-row><table:table-cell office:value-type={cell}</table:table-cell>"
        "</table:table-row>"
        for cell in cells
    )
    parts = {
        "mimetype": "application/vnd.oasis.opendocument.spreadsheet",
        "META-INF/manifest.xml": "<manifest/>",
        "content.xml": f'<table:table table:name="a">{rows}</table:table>',
    }
    with pytest.raises(ValueError, match="row 3 is missing"):
        read(zipped(parts), None)


def test_currencies_in_the_formats_of_a_column_must_agree(read):
    dollars, euros = '"$"#,##0.00', "#,##0\\ [$€-407]"
    with pytest.raises(ValueError, match=r"row 4 holds '€50000', which is not in \$"):
        read(workbook(formats={"B2": dollars, "B4": euros}, a=ROWS))
    formats = {"B2": euros, "B3": "[$EUR] 0", "B4": "[$-409]0", "C2": dollars}
    assert read(workbook(formats=formats, a=ROWS)).incomes.tolist() == INCOMES


def test_a_merged_weight_goes_to_each_of_its_rows_but_an_income_does_not(read):
    rows = [["income", "w"], [10, 3], [20, None], [35, None], [45, 1]]
    assert read(workbook(["B2:B4"], a=rows)).weights.tolist() == [3, 3, 3, 1]
    with pytest.raises(ValueError, match="row 3 is missing"):
        read(workbook(["A2:A3"], a=[["income", "w"], [10, 3], [None, 2]]))


@pytest.mark.parametrize("code", ["yyyy-mm-dd", "[h]:mm", "hh:mm"])
@pytest.mark.parametrize("number", [-1e12, 1e12, -1e300, -999_999, 999_999, 5e7])
def test_an_impossible_date_in_another_column_does_no_harm(number, code, read):
    rows = [[*ROWS[0], "born"], [*ROWS[1], number], *ROWS[2:]]
    assert read(workbook(formats={"D2": code}, a=rows)).incomes.tolist() == INCOMES


def test_a_stray_cell_blocks_only_its_own_sheet(read):
    saved = workbook(far="notes", notes=[["Notes"]], data=ROWS)
    assert read(saved).incomes.tolist() == read(saved, sheet="data").incomes.tolist() == INCOMES
    with pytest.raises(ValueError, match="delete any stray cell"):
        read(workbook(far="data", data=ROWS))


def test_a_long_sheet_is_read_to_its_end(read):
    incomes = list(range(1000, 1400))
    assert read(workbook(a=[["income"], *zip(incomes)]), None).incomes.tolist() == incomes
