"""Maps, the default population, and the errors for bad keywords."""

import numpy as np
import pytest

import econ_env
from econ_env.economies.world.config import WorldConfig
from econ_env.economies.world.layouts import read_layout
from tests.reference.world_play import WORLD

CLEAN = ("W.@S", "....", ".SW.")


def test_the_open_quadrant_is_as_described():
    grid = np.array([list(row) for row in read_layout("open_quadrant")])
    quadrants = grid[:12, :12], grid[:12, 13:], grid[13:, :12], grid[13:, 13:]
    counts = [((part == "W").sum(), (part == "S").sum()) for part in quadrants]
    assert (grid.shape, counts) == ((25, 25), [(11, 8), (9, 0), (0, 12), (0, 0)])
    arms = grid[12, :12], grid[12, 13:], grid[:12, 12], grid[13:, 12]
    assert [(arm == ".").sum() for arm in arms] == [4] * 4
    assert "@" not in "".join(read_layout("open_field"))


def test_default_workers_start_in_the_corners_by_payment():
    config = WorldConfig.parse({})
    assert config.payments == (11.33, 13.27, 16.47, 22.26)
    assert config.starts == ((0, 24), (24, 0), (0, 0), (24, 24))
    assert WorldConfig.parse({"build_payments": [4, 3, 2, 1]}).starts == config.starts[::-1]
    assert len(set(WorldConfig.parse({"n_workers": 100}).starts)) == 100


def test_default_payments_are_mean_order_statistics():
    draws = 10 * np.minimum(3, 1 + 2 * np.random.default_rng(0).pareto(4, (100_000, 9)))
    payments = WorldConfig.parse({"n_workers": 9}).payments
    assert payments == pytest.approx(np.sort(draws).mean(axis=0), abs=0.06)


@pytest.mark.parametrize("size", [8, 25, 60])
def test_generated_maps_are_seeded_and_hold_their_sources(size):
    rows = econ_env.generate_layout(size, 8, seed=1)
    assert rows == econ_env.generate_layout(size, 8, seed=1) != econ_env.generate_layout(size, 8)
    assert ["".join(rows).count(symbol) for symbol in "WS"] == [8, 8]
    assert "@" not in "".join(econ_env.generate_layout(size, water=False))
    nearness = econ_env.make_batch(WORLD, 1, layout=rows)
    at = nearness.worker_observation_names.index("nearest_wood_nearness")
    assert nearness.reset().worker_obs[..., at].all()  # each corner has a way to the wood


@pytest.mark.parametrize(
    "data",
    [
        b"W.@S\n....\n.SW.",
        b"W.@S\r\n....\r\n.SW.\r\n",
        b"W.@S\r....\r.SW.\r",
        b"\xef\xbb\xbfW.@S\n....\n.SW.\n",
        b"w.@s\n....\n.sw.\n\n \n\n",
        b"W.@S \n....\n.SW.\t\n",
        b"W @S;    ; SW ;",
        b"W.@S;\r\n....;\r\n.SW.;\r\n",
        b"\nW.@S\n....\n.SW.",
        b"\xef\xbb\xbf\r\n \r\nW.@S\r\n....\r\n.SW.",
    ],
)
def test_files_read_as_the_clean_one_does(tmp_path, data):
    (file := tmp_path / "map.txt").write_bytes(data)
    assert read_layout(file) == read_layout(str(file)) == CLEAN


def test_rows_may_be_a_list_or_one_string_and_all_spaces():
    assert read_layout(list(CLEAN)) == read_layout(";".join(CLEAN)) == CLEAN
    assert read_layout("WS\n  \n\n") == ("WS", "..")
    assert read_layout("\n  \nWS") == ("..", "WS")
    assert read_layout("\n    W.@S\n    ....\n    .SW.\n    ") == CLEAN


@pytest.mark.parametrize(
    ("between", "name"),
    [
        *((each, "semicolons") for each in (";", "; ", " ; ")),
        *((each, "commas") for each in (",", ", ")),
        *((each, "spaces") for each in (" ", "  ")),
        ("\t", "tabs"),
    ],
)
@pytest.mark.parametrize("ends_rows", [False, True])
def test_separators_between_cells_are_named(between, name, ends_rows, tmp_path):
    rows = [between.join(row) + between * ends_rows for row in CLEAN]
    (file := tmp_path / "map.csv").write_text("\n".join(rows) + "\n")
    for source in (file, file.read_text(), rows):
        with pytest.raises(ValueError, match=f"{name} between its cells"):
            read_layout(source)


@pytest.mark.parametrize("text", ["W;;@;S\n;;;\n;S;W;", "W; ;S\n ; ; ", '"W";"."\n".";"S"'])
def test_a_spreadsheets_empty_or_quoted_cells_are_named_too(text):
    with pytest.raises(ValueError, match="semicolons between its cells"):
        read_layout(text)


@pytest.mark.parametrize(
    "text",
    ["W S;   ;S W", "W . ; S .", "W .;   ", ". ;\nS ;", "W;.;S;.", "W;\n.;\nS;\n", "W. S;.. ."],
)
def test_sparse_and_narrow_maps_are_not_taken_for_separated_ones(text):
    rows = text.replace("\n", "").removesuffix(";").replace(" ", ".").split(";")
    assert read_layout(text) == tuple(rows)


@pytest.mark.parametrize(
    ("keywords", "message"),
    [
        ({"layout": ["....", "...", "...."]}, "row 1 ends at column 3"),
        ({"layout": ["....", "", "...."]}, "row 1 ends at column 0"),
        ({"layout": ["....", "..x."]}, "unknown symbol 'x' at row 1, column 2"),
        ({"layout": ["@@.", "@@."]}, "no room for 4 workers: its 2 rows and 3 columns"),
        ({"layout": []}, "empty"),
        ({"layout": ["." * 201]}, "the limit is 200 x 200"),
        ({"layout": "open-quadrant"}, "did you mean 'open_quadrant'"),
        ({"layout": 3}, "a name, a file or a list of rows"),
        ({"start_positions": [(0, 0), (12, 1)]}, "row 12, column 1, which is water"),
        ({"start_positions": [(0, 0), (-1, 3)]}, "row -1, column 3, outside"),
        ({"start_positions": [(5, 5), (5, 5)]}, "as worker 0 does"),
        ({"n_workers": 3, "build_payments": [1, 2]}, "build_payments lists 2 workers, not 3"),
        ({"n_workers": 501, "gather_bonus": 0}, "n_workers: must be less than or equal to 500"),
        ({"gather_bonus": [0, 1.5]}, "gather_bonus.1"),
        ({"rate_min": -0.5}, "only the labor economy has subsidies"),
        ({"welfare": "fixed_weight_utility"}, "use inverse_income_utility"),
        ({"worker_view": "small"}, "'compact' or 'full'"),
    ],
)
def test_bad_keywords_are_named(keywords, message):
    with pytest.raises(ValueError, match=message):
        econ_env.make_batch(WORLD, 1, **keywords)


def test_unreadable_files_are_named(tmp_path):
    (file := tmp_path / "map.txt").write_text("WS\n..", encoding="utf-16")
    with pytest.raises(ValueError, match=r"map\.txt: not UTF-8"):
        read_layout(file)
    file.write_bytes(b"." * 2_000_000)
    with pytest.raises(ValueError, match="too large"):
        read_layout(file)


def test_a_batch_over_the_limit_is_refused():
    with pytest.raises(ValueError, match=r"over the limit of 4 GB: use at most [\d,]+ envs"):
        econ_env.make_batch(WORLD, 1_000_000, worker_view="full", n_workers=100)
