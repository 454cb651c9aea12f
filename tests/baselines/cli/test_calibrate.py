import csv
import re
import subprocess
import sys

import pytest

import econ_env
from baselines.configs.loading import load_config

INCOMES = [12500.5, 0, 48000, 1250000.25]
FLAGS = "--column", "income", "--under", "us-federal", "--out", "x.yaml"
CLEAN = "id,income\n1,12500.5\n2,0\n3,48000\n4,1250000.25\n"


@pytest.fixture
def run(command, tmp_path):
    def run(content, *flags):
        (tmp_path / "in.csv").write_bytes(content.encode() if isinstance(content, str) else content)
        return command("calibrate", "in.csv", *FLAGS, *flags)

    return run


@pytest.mark.parametrize(
    "saved",
    [
        CLEAN,
        CLEAN.replace("\n", "\r\n").encode("utf-8-sig"),
        CLEAN.replace(",", "\t").encode("utf-16"),
        CLEAN.replace("\n", "\r"),
        "Name, voll;Income\nJürgen;12.500,50 €\nb;0,00 €\nc;48.000,00 €\nd;1.250.000,25 €".encode(
            "cp1252"
        ),
        '"id", "income"\n1, "$12,500.50"\n2, $0\n3, "$48,000"\n4, "$1,250,000.25"\n',
        "Income\nSource: a survey of 2020\n\n INCOME \n12\xa0500,5\n0\n\n48 000\n1 250 000,25\n",
        "Income,2020\n,\nid,income,\n1,12500.5,\n,,\n2,0,\n3,4.8e4,\n4,1'250'000.25,\n",
        "sep=;\nincome;id\n£12500.5;1\n0;2\n48000;3\n12,50,000.25;4\n".encode("cp1252"),
    ],
)
def test_a_file_as_people_save_it_gives_the_same_config(saved, run):
    code, text = run(saved, "--scale", "0.001")
    assert code == 0, text
    expected = econ_env.calibrate(INCOMES, "us-federal", scale=0.001).skills
    assert load_config("x.yaml").env["skills"] == expected.tolist()
    assert "1 earn nothing" in text
    assert "--income-floor" in text


def test_a_file_is_read_in_the_encoding_that_is_named(run):
    saved = CLEAN.replace("income", "доход").encode("cp1251")
    code, text = run(saved, "--scale", "0.001", "--column", "доход", "--encoding", "cp1251")
    assert (code, "4 rows gave 4 workers" in text) == (0, True)


@pytest.mark.parametrize(
    ("saved", "message"),
    [
        (CLEAN, "--scale 0.001, or --brackets"),
        ('id,income\n1,"1,234"\n2,56\n', "row 2: '1,234' is ambiguous.*--decimal"),
        ("id;income\n1;45.000\n2;52.000\n", "--decimal"),
        ("id,income\n1,1,234\n", "row 2: 3 cells under 2 names"),
        (
            "title\nid,income\n1,5\n\n2,-3\n3,\n4,n/a\n",
            "row 5 .*negative.*--losses.*\n.*row 6 is missing; row 7 is missing.*--skip-missing",
        ),
        ("income\n1.5\n2.25\n3,5\n", "row 4 .*decimal mark"),
        ("income\n1\n1e999\n", "row 3 .*too large"),
        ("income\n1\n12 kg\n", "row 3 .*not a number.*--missing-codes"),
        ("My survey\nid,wage\n1,5\n", "no column named 'income'. Its columns are 'id', 'wage'"),
        ("Income,INCOME\n1,5\n", "2 columns named"),
        (b"PK\x03\x04rest", "cannot read in.csv as a zip.*download it again"),
        ("name,income\na,5\nb,6\nTotal,11\n", "row 4: 'Total' is not a person"),
        ("name,income\n,11\na,5\nb,6\nc,9999999\n", "--missing-codes 9999999.*--keep-codes"),
        ("id,income\n1,43.280\n2,18.500\n", "--decimal"),
        ("", "is empty"),
        ("income\n", "no rows"),
    ],
)
def test_a_file_that_cannot_be_trusted_is_refused_with_the_cause(saved, message, run, tmp_path):
    code, text = run(saved)
    assert code == 1
    assert re.search(message, text), text
    assert not (tmp_path / "x.yaml").exists()


def test_an_empty_row_in_a_single_column_is_reported(run):
    code, text = run("income\n5\n\n6\n\n")
    assert code == 0
    assert "skipped 1 empty rows, from row 3" in text


def test_flags_settle_the_mark_and_reach_the_config(run):
    flags = ["--weights", "W", "--workers", 3, "--elasticity", 0.25, "--decimal", "."]
    flags += ["--brackets", "0,9700,39475,84200,160725,204100,510300", "--income-floor", 5000]
    assert run('income,w\n"20,000",2\n"90,000,000",1\n', *flags)[0] == 0
    env = load_config("x.yaml").env
    assert (env["labor_exponent"], env["income_floor"], env["bracket_cutoffs"][1]) == (
        5,
        5000,
        9700,
    )
    played = econ_env.record_episode(econ_env.planners.USFederal(), "TaxEconomy-v0", env).table()
    assert played["income"][:3] == pytest.approx([20_000, 20_000, 90_000_000])


GOOD = "name,income,w\na,15000,2\nb,30000,2\nc,50000,2\nd,85000,2\n"
CODES = "e,999999999,2\nf,999999998,2\n"


@pytest.mark.parametrize(
    ("added", "flags", "mean", "said"),
    [
        ("e,NA,2\nf,.,2\n", "--skip-missing", 45, "^Left out 2 rows where 'income' is missing"),
        ("e,-700,2\n", "--losses drop", 45, "^Left out 1 row where 'income' is negative"),
        ("e,-700,2\n", "--losses zero", 36, "^Counted a loss as 0 in 1 row"),
        (CODES, "--missing-codes 999999999,999999998", 45, "^Left out 2 rows"),
        ("e,999999,2\n", "--keep-codes 999999", 236, "^5 rows gave"),
        (",180000,2\n", "--sheet in.csv --totals drop", 45, "^Left out 1 row .* sums up"),
        (",180000,2\n", "--totals keep", 72, "^5 rows gave"),
        ('e,"no,thanks",2\n', '--missing-codes x,"no,thanks"', 45, "^Left out 1 row"),
    ],
)
def test_flags_decide_which_rows_count(added, flags, mean, said, run):
    code, text = run(GOOD + added, "--weights", "w", "--scale", "0.001", *flags.split())
    assert code == 0, text
    assert f"a mean income of {mean}." in text
    assert re.search(said, text, re.MULTILINE), text


def test_bands_become_their_amounts(run):
    saved = 'id,income\n1,"under 10,000"\n2,more\n3,more\n'
    assert "a mean income of 15." in run(saved, "--bands", '"under 10,000=5", more=20')[1]
    for bad in ("more", "more=AMOUNT", "more=nan", "=5"):
        assert "--bands takes each band with its amount" in run(saved, "--bands", bad)[1]


def test_the_config_trains_on_log_utility_unless_a_flag_says_otherwise(run):
    run(GOOD, "--scale", "0.001")
    economy = load_config("x.yaml").economy
    assert (economy.welfare, economy.inequality_aversion) == ("isoelastic_utility", 1)
    run(GOOD, "--scale", "0.001", "--welfare", "rawlsian")
    assert load_config("x.yaml").economy.welfare == "rawlsian"
    code, text = run(GOOD, "--welfare", "rawls")
    assert (code, "rawlsian" in text) == (1, True)


def test_no_edit_to_a_config_is_lost(run, tmp_path):
    (tmp_path / "x.yaml").write_text("first edit")
    assert "The old x.yaml is kept as x.yaml.bak" in run(GOOD, "--scale", "0.001")[1]
    assert ".bak" not in run(GOOD, "--scale", "0.001")[1]
    (tmp_path / "x.yaml").write_text("second edit")
    run(GOOD, "--scale", "0.001")
    kept = {file.name: file.read_text() for file in tmp_path.glob("*.bak")}
    assert kept == {"x.yaml.bak": "second edit", "x.yaml.1.bak": "first edit"}


def test_other_commands_start_without_pandas():
    code = "import sys, baselines.cli; print('pandas' in sys.modules)"
    assert subprocess.check_output([sys.executable, "-c", code], text=True).strip() == "False"


def test_the_table_sets_the_file_beside_the_fitted_economy(run, tmp_path):
    flags = "--under 25% --weights w --workers 2 --table fit.csv"
    code, text = run("income,w\n0,1\n40,2\n120,1\n", *flags.split())
    assert code == 0, text
    _, *rows = csv.reader((tmp_path / "fit.csv").read_text().splitlines())
    figures = {name: [float(cell) for cell in cells] for name, *cells in rows}
    assert figures["revenue per worker"] == pytest.approx([12.5, 12.5])
    assert figures["employed, %"] == [75, 100]
    assert figures["Gini before tax"] == pytest.approx([0.45, 0.3])
    assert figures["Gini after tax"] == pytest.approx([0.45 * 0.75, 0.3 * 0.75])
    assert figures["top 10% before tax, %"] == pytest.approx([24, 16])
    assert "top 1% after tax" in text
    assert load_config("x.yaml").env["status_quo"] == [0.25] * 7


@pytest.mark.parametrize(("credit", "rate_min"), [(-0.24, -0.25), (-0.35, -0.35)])
def test_a_credit_lowers_the_range_of_rates(credit, rate_min, run):
    saved, under = "income\n5\n25\n90\n", f"--under={credit:.0%},12%,33%"
    assert "in --brackets" in run(saved, under)[1]
    code, text = run(saved, under, "--brackets", "0,10,40")
    assert code == 0, text
    env = load_config("x.yaml").env
    assert (env["rate_min"], env["status_quo"]) == (rate_min, [credit, 0.12, 0.33])
    played = econ_env.record_episode(env["status_quo"], "TaxEconomy-v0", env).table()
    assert played["income"][:3] == pytest.approx([5, 25, 90])


def test_an_elasticity_is_a_number_or_a_column(run):
    saved = "income,e\n0,0.25\n20,0.25\n50,0.5\n"
    assert run(saved, "--elasticity", "e", "--participation-elasticity", "0.5")[0] == 0
    env = load_config("x.yaml").env
    assert env["labor_exponent"] == [5, 5, 3]
    assert min(env["skills"]) > 0
    assert env["participation_cost"][0] > 0
    assert "no column named 'f'" in run(saved, "--elasticity", "f")[1]
    assert "would overwrite in.csv" in run(saved, "--table", "in.csv")[1]
