import gzip
from functools import partial
from pathlib import Path

import numpy as np
import pandas as pd
import pyreadstat
import pytest

from baselines.surveys.survey import read_survey
from tests.baselines.surveys.samples import INCOMES, ROWS, zipped

pytestmark = pytest.mark.filterwarnings("error")

# Written by ReadStat's C library. Its format PAY labels 97 as "Unknown" and 98 as "Refused".
CATALOG = gzip.decompress(Path(__file__).with_name("formats.sas7bcat.gz").read_bytes())
WRITERS = {
    "a.sav": pyreadstat.write_sav,
    "a.zsav": partial(pyreadstat.write_sav, compress=True),
    "a.por": pyreadstat.write_por,
    "a.sas7bdat": pyreadstat.write_sas7bdat,
    "v5.xpt": partial(pyreadstat.write_xport, file_format_version=5),
    "v8.xpt": pyreadstat.write_xport,
}


@pytest.fixture
def saved(tmp_path):
    """The bytes of the usual survey, with one more person for each of these incomes."""

    def save(name, *incomes, **options):
        rows = [*ROWS[1:], *(["Ed", income, 2] for income in incomes)]
        frame = pd.DataFrame(rows, columns=ROWS[0])
        WRITERS[name](frame, str(tmp_path / name), **options)
        return (tmp_path / name).read_bytes()

    return save


@pytest.mark.parametrize("name", WRITERS)
def test_each_format_gives_the_same_people_alone_or_in_a_zip(name, saved, read):
    for content in (saved(name), zipped({f"data/{name.upper()}": saved(name)})):
        survey = read(content)
        assert (survey.incomes.tolist(), survey.weights.tolist()) == (INCOMES, [2] * 4)


@pytest.mark.parametrize(
    ("name", "income", "options"),
    [
        *((name, np.nan, {}) for name in WRITERS),
        ("a.sav", 97, {"missing_ranges": {"income": [97]}}),
        ("a.sav", -3, {"missing_ranges": {"income": [{"lo": -9, "hi": -1}]}}),
        ("a.sas7bdat", "R", {"missing_user_values": {"income": ["R"]}}),
    ],
)
def test_what_a_file_declares_as_missing_is_missing(name, income, options, saved, read):
    content = saved(name, income, **options)
    with pytest.raises(ValueError, match=r"row 5 is missing.*--skip-missing"):
        read(content)
    assert read(content, skip_missing=True).incomes.tolist() == INCOMES


def test_a_value_that_spss_labels_is_a_code(saved, read):
    content = saved("a.sav", 98, variable_value_labels={"income": {98: "Weiß nicht"}})
    with pytest.raises(ValueError, match=r"98 \('Weiß nicht'\).*--missing-codes 98"):
        read(content)
    assert read(content, missing_codes=["weiß nicht"]).incomes.tolist() == INCOMES
    assert read(content, keep_codes=["98"]).incomes.tolist() == [*INCOMES, 98]


def test_a_sas_file_has_the_labels_of_a_catalog_beside_it(saved, read, tmp_path):
    content = saved("a.sas7bdat", 98, variable_format={"income": "PAY8."})
    assert read(content).incomes.tolist() == [*INCOMES, 98]
    (tmp_path / "formats.sas7bcat").write_bytes(b"damaged")
    with pytest.raises(ValueError, match=r"cannot read formats\.sas7bcat as a SAS catalog"):
        read(content)

    (tmp_path / "formats.sas7bcat").write_bytes(CATALOG)
    bundle = tmp_path / "elsewhere" / "a.zip"
    bundle.parent.mkdir()
    bundle.write_bytes(zipped({"x/a.sas7bdat": content, "x/formats.sas7bcat": CATALOG}))
    for path in (tmp_path / "a.sas7bdat", bundle):
        with pytest.raises(ValueError, match=r"98 \('Refused'\)"):
            read_survey(path)
