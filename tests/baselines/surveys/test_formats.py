import bz2
import datetime
import gzip
import lzma
import re
import tracemalloc

import pytest

from baselines.surveys import delimited, unpacking
from tests.baselines.surveys.samples import (
    BODY,
    FRAME,
    GOOD,
    INCOMES,
    ROWS,
    stata,
    workbook,
    zipped,
)

pytestmark = pytest.mark.filterwarnings("error")

CODEBOOK = [["variable", "meaning"], ["income", "Pay in 2020"], ["w", "Weight"]]
TITLED = [[], [None, "Income"], [None, 2020], [], *([None, *row] for row in ROWS), []]
BUNDLE = {
    "README.txt": "Variables\nincome\nw\n",
    "codebook.pdf": b"%PDF",
    "__MACOSX/data/._a.csv": GOOD,
    "data/a.csv": GOOD,
}
SAVED = {
    "gzip": gzip.compress(GOOD.encode()),
    "bzip2": bz2.compress(GOOD.encode()),
    "xz": lzma.compress(GOOD.encode()),
    "zip with other files": zipped(BUNDLE),
    "zip of stata": zipped({"a.dta": stata()}),
    "zip of a workbook": zipped({"a.xlsx": workbook(a=ROWS)}),
    "gzip of stata": gzip.compress(stata(version=117)),
    "stata with a label on 0": stata(version=118, value_labels={"income": {0: "none"}}),
    "stata in gbk": stata(version=118).replace(b"Ann", b"\xd5\xc5\x81"),
    "stata with long text": stata(version=118, convert_strl=["name"]).replace(b"Ann", b"\xff\xfe!"),
    "stata with amounts as text": stata(
        FRAME.assign(income=[f"€{x}" for x in INCOMES]), version=118
    ),
    "stata with amounts as long text": stata(
        FRAME.assign(income=[f"€{x}" for x in INCOMES]), version=118, convert_strl=["income"]
    ),
    "stata with a label that is not unicode": stata(
        version=118, variable_labels={"name": "Grosse"}
    ).replace(b"Grosse", b"Gr\xf6\xdfe!"),
    "sheets and a title": workbook(codebook=CODEBOOK, data=TITLED),
    "sheet with amounts as text": workbook(a=[*ROWS[:-1], ["Di", "$85,000.00", 2]]),
    "a header merged over two rows": workbook(
        ["A1:A2", "B1:B2"], a=[["name", "income", "Survey"], [None, None, "w"], *ROWS[1:]]
    ),
    "a group above two names": workbook(
        ["A1:B1", "C1:C2"], a=[["Person", None, "w"], ["name", "income"], *ROWS[1:]]
    ),
    "a group beside the names": workbook(
        a=[[*ROWS[0], "Home"], [None] * 3 + ["rooms", "town"], *ROWS[1:]]
    ),
    "a header of three rows, as csv": "Survey\nname,income,Design\n,,Wave 1\n,,w\n" + BODY,
    "a header with an empty corner": workbook(
        a=[[None, "income"], ["w"], *([2, each] for each in INCOMES)]
    ),
    "a group above one name": "Person,income,w\nid,,\n" + re.sub("[A-Za-z]+", "1", BODY),
    "a title of two cells": "Income,by person\n" + GOOD.replace("name", ""),
    "a delimiter after the names alone": GOOD.replace("w\n", "w,\n"),
    "a delimiter after each person": GOOD.replace("2\n", "2,\n"),
    "one currency, in two spellings": GOOD.replace("Ann,", "Ann,EUR ").replace("Bo,", "Bo,€"),
    "r write.csv": FRAME.to_csv(quoting=2),
    "r write.table": FRAME.rename(index=str).to_csv(quoting=2, index_label=False),
    "tabs": GOOD.replace(",", "\t"),
    "bars": GOOD.replace(",", "|"),
    "excel's unicode text": GOOD.replace(",", "\t").replace("\n", "\r\n").encode("utf-16"),
    "utf-16, big-endian": f"\ufeff{GOOD}".encode("utf-16-be"),
    "utf-32": GOOD.encode("utf-32"),
    "a bom before the incomes": FRAME[["income", "w"]].to_csv(index=False).encode("utf-8-sig"),
    "windows-1252 far down": GOOD.replace("Di,", "\n" * 10_000 + "Di,£").encode("cp1252"),
    "gbk": GOOD.replace("Ann", "张亐").encode("gbk"),
    "windows-1250": GOOD.replace("Ann", "Šťastný").replace("000,", "000 €,").encode("cp1250"),
    "macroman": GOOD.replace("Ann", "Åsa Françoise").replace("\n", "\r").encode("mac-roman"),
    "mixed encodings": GOOD.replace("000,", "000 €,").encode("utf-8-sig").replace(b"Bo", b"\x81"),
    "a cell of two lines": GOOD.replace("Ann", '"1 High St, Flat 2,\nLeeds"'),
    "a name of two lines": GOOD.replace("name", '"full\nname"'),
    "quotes inside names": GOOD.replace("Ann", '"Annie" Lee').replace("Cy", "Cy 6'2\""),
    "a title of 100 lines": "Income\n" * 100 + GOOD,
}


@pytest.mark.parametrize("kind", SAVED)
def test_every_way_to_save_a_survey_gives_the_same_people(kind, read, monkeypatch):
    monkeypatch.setattr(delimited, "_ROWS_AT_ONCE", 3)
    survey = read(SAVED[kind])
    assert (survey.incomes.tolist(), survey.weights.tolist()) == (INCOMES, [2] * 4)


@pytest.mark.parametrize("encoding", ["utf-8", "utf-16", "cp1252"])
def test_a_name_is_found_in_the_usual_encodings(encoding, read):
    saved = GOOD.replace("income", "EINKÜNFTE").encode(encoding)
    assert read(saved, incomes="Einkünfte").incomes.tolist() == INCOMES


@pytest.mark.parametrize("version", [114, 118])
def test_a_stata_file_has_names_and_labels_in_any_release(version, read):
    frame = FRAME.rename(columns={"income": "año"})
    saved = (
        stata(frame, version=118) if version == 118 else stata().replace(b"income", b"a\xf1o\0\0\0")
    )
    assert read(saved, incomes="AÑO").incomes.tolist() == INCOMES
    saved = stata(version=version, value_labels={"income": {85000: "Weiß nicht"}})
    assert read(saved, missing_codes=["weiß nicht"]).incomes.tolist() == INCOMES[:-1]


@pytest.mark.parametrize(
    ("name", "encoding"), [("收入", "gbk"), ("Einkünfte", "mac-roman"), ("income", "utf-16-le")]
)
def test_a_name_in_another_encoding_needs_the_flag(name, encoding, read):
    saved = GOOD.replace("income", name).encode(encoding)
    with pytest.raises(ValueError, match=r"no column named.*--encoding"):
        read(saved, incomes=name)
    assert read(saved, incomes=name, encoding=encoding).incomes.tolist() == INCOMES


@pytest.mark.parametrize("encoding", ["ansii", "hex"])
def test_an_unknown_encoding_is_refused(encoding, read):
    with pytest.raises(ValueError, match=f"--encoding must be .* got '{encoding}'"):
        read(GOOD, encoding=encoding)


def test_a_name_under_two_groups_goes_by_its_group(read):
    saved = "w,Pay,,Tax,\n,gross,net,gross,net\n2,50,40,9,8\n"
    assert read(saved, incomes="pay net").incomes.tolist() == [40]
    assert read("w,Gross\n,pay\n2,50\n", incomes="gross pay").incomes.tolist() == [50]
    assert read(workbook(a=[["w", "Pay"], [None, 2020], [2, 50]]), incomes="2020").incomes == [50]


def test_a_first_person_without_answers_is_no_part_of_the_header(read):
    with pytest.raises(ValueError, match="row 2 is missing"):
        read(GOOD.replace("15000,2", ","))


REFUSED = {
    "row 3: a quote opens": GOOD.replace("Bo", '"Bo'),
    "row 2: a quote opens": GOOD.replace("Ann", '"Ann').replace("Di", 'Di"'),
    "row 5: a quote opens": GOOD.replace("Di", '"Di'),
    "row 4: a quote opens": 'name,income,w,x\na,1,2,3\nb,1,2,3\n"c,1,2,"x"\n',
    "row 7: a quote opens": GOOD + 'Ed,1,2\n"Flo,1,2\n"Gil",,2\n',
    "row 6: a quote opens": GOOD + '"Ed,1,2\n' + "Flo,1,2\n" * 20_000,
    "cannot read .* as a packed file": gzip.compress(GOOD.encode())[:-12],
    "cannot read .* as a Stata file": stata(version=118)[:200],
    "cannot read .* as a workbook": b"\xd0\xcf\x11\xe0 and no more",
    "cannot read .* as an SPSS file": b"$FL2@(#) SPSS DATA FILE\2\0\0\0",
    "holds no CSV, Excel, Stata, SPSS or SAS table": b"PAR1\0\0\0\0",
    "row 6: 2 cells under 3 names": GOOD + "1.5,2\n",
    "row 2: 4 cells under 5 names": "id,income,w,age,kids\n1,1.5,40,2\n2,900,2,50,0\n",
    "row 3: 2 cells under 3 names": "id,income,w\n1,900,2,\n2,1.5,\n3,800,2,\n",
    "row 4: 2 cells under 3 names": 'id;income;w\n"a\nb";5;1\n\n"c;d";1,5\n',
    "has no rows below": stata(FRAME[:0]),
    "row 6 holds '2020-01-02": workbook(a=[*ROWS, ["Ed", datetime.date(2020, 1, 2), 2]]),
    "row 6 holds 'True'": workbook(a=[*ROWS, ["Ed", True, 2]]),
}


@pytest.mark.parametrize("message", REFUSED)
def test_a_damaged_file_is_refused_with_the_cause(message, read):
    with pytest.raises(ValueError, match=message):
        read(REFUSED[message], skip_missing=True)


@pytest.mark.parametrize(
    ("saved", "sheet"),
    [
        (workbook(old=ROWS[:3], new=ROWS), "new"),
        (zipped({"x/old.csv": GOOD[:-11], "x/new.csv": GOOD}), "new.csv"),
    ],
    ids=["workbook", "zip"],
)
def test_two_tables_with_the_columns_need_a_choice(saved, sheet, read):
    with pytest.raises(ValueError, match=r"old.*new.*--sheet"):
        read(saved)
    with pytest.raises(ValueError, match=r"no sheet 'newer'.*old.*new"):
        read(saved, sheet="newer")
    survey = read(saved, sheet=sheet)
    assert survey.incomes.tolist() == INCOMES
    assert survey.notes[0].endswith(f"/{sheet}.")


@pytest.mark.parametrize(
    "pack",
    [
        str,
        lambda text: gzip.compress(text.encode()),
        lambda text: zipped({"a.csv": text}),
        lambda text: workbook(a=[[text[:30_000]]]),
    ],
    ids=["plain", "gzip", "zip", "workbook"],
)
def test_the_size_limit_applies_after_unpacking(pack, read, monkeypatch):
    monkeypatch.setattr(unpacking, "MAX_BYTES", 20_000)
    with pytest.raises(ValueError, match=r"over 0\.02 MB once unpacked"):
        read(pack(GOOD * 1000))


def test_the_other_columns_of_a_wide_file_are_not_kept(read, monkeypatch):
    monkeypatch.setattr(delimited, "_ROWS_AT_ONCE", 100)
    monkeypatch.setattr(delimited, "_N_TOP_CELLS", 2000)
    rows = (f"{i + 1},2" + f",{i:06}" * 498 for i in range(2000))
    saved = "\n".join(["income,w" + ",x" * 498, *rows]).encode()
    tracemalloc.start()
    survey = read(saved)
    _, peak = tracemalloc.get_traced_memory()
    tracemalloc.stop()
    assert len(survey.incomes) == 2000
    assert peak < len(saved) / 2
