import ast
import re

import numpy as np
import pytest

from tests.baselines.surveys.samples import workbook

pytestmark = pytest.mark.filterwarnings("error")

LEVELS = [["North", "South", "West"], ["2019", "2020", "2021"], ["Men", "Women", "Both sexes"]]


def grouped_table(rng):
    """Groups above the names, each written above its first column, and two rows of amounts."""
    levels = [LEVELS[k] for k in rng.permutation(3)[: rng.integers(1, 3)]]
    levels.append(["Mean Income", "Median Income"][: rng.integers(1, 3)])
    sizes = [len(level) for level in levels]
    n_columns = int(np.prod(sizes))
    rows = [[""] * (1 + n_columns) for _ in levels]
    for k, level in enumerate(levels):
        span = int(np.prod(sizes[k + 1 :]))
        rows[k][1::span] = level * (n_columns // span // len(level))
    rows[rng.choice([0, -1])][0] = "Place"
    title = [[], [["Table 1"]], [["Table 1"], [""]]][rng.integers(3)]
    people = [[name, *range(low, low + n_columns)] for name, low in (("a", 100), ("b", 300))]
    return [*title, *rows, *people], n_columns


@pytest.mark.parametrize("asked", ["income", "Mean Income"])
@pytest.mark.parametrize("seed", range(12))
def test_an_error_lists_a_name_that_works_for_each_column(seed, asked, read):
    rows, n_columns = grouped_table(np.random.default_rng(seed))
    as_text = "\n".join(",".join(map(str, row)) for row in rows)
    saved = as_text if seed % 3 else workbook(a=rows)
    with pytest.raises(ValueError, match="Its columns are") as error:
        read(saved, None, incomes=asked)
    names = ast.literal_eval(re.sub(".*Its columns are ", "", str(error.value)))
    found = [read(saved, None, incomes=name).incomes.tolist() for name in names if name != "Place"]
    assert sorted(found) == [[100 + k, 300 + k] for k in range(n_columns)]
