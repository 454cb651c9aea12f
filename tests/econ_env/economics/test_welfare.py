import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from econ_env.economics.distribution import summarize, summary_names
from econ_env.economics.welfare import ascending, equality_and_total, power_mean


def equality(values):
    values = np.array(values, float)
    return equality_and_total(ascending.py_func(values, np.empty_like(values)))[0]


@given(st.lists(st.integers(1, 1000), min_size=2, max_size=60))
def test_equality_follows_the_gini_in_any_order(values):
    n = len(values)
    gini = np.abs(np.subtract.outer(values, values)).sum() / (2 * n * sum(values))
    assert equality(values) == pytest.approx(1 - gini * n / (n - 1))


def test_the_ends_of_equality():
    assert [equality(values) for values in ([0, 0], [3, 3, 3], [9, 0, 0])] == [1, 1, 0]


def test_the_summary_of_a_small_population():
    out = np.zeros(14, np.float32)
    summarize(np.array([0.0, 10, 10, 60]), np.array([0.0, 10]), out)
    summary = dict(zip(summary_names("income", 2), out.tolist(), strict=True))
    assert (summary["income_worker_share_0"], summary["income_base_share_1"]) == (0.75, 50 / 80)
    assert summary["income_p100"] == pytest.approx(np.log(7) / 2)


@given(st.lists(st.integers(0, 5), min_size=1, max_size=30))
def test_sorting_keeps_every_value(values):
    assert ascending(np.array(values, float), np.empty(len(values))).tolist() == sorted(values)


@pytest.mark.parametrize(("order", "mean"), [(1, 7), (0, 4), (-1, 16 / 7), (-999, 1.0011)])
def test_power_means_at_a_large_scale(order, mean):
    utilities = np.tile([1, 4, 16.0], 500) * 1e9
    assert power_mean(utilities, 1e9, float(order)) == pytest.approx(mean * 1e9, rel=1e-4)


@pytest.mark.parametrize(
    ("utilities", "order", "mean"),
    [([-6, 20], 1, 7), ([0, 2 * np.e**3], 0, 2 * np.e), ([1, 8], -1, 16 / 7), ([-3, -3], -2, -3)],
)
def test_under_the_floor_utility_counts_along_the_tangent(utilities, order, mean):
    assert power_mean(np.array(utilities, float), 2.0, float(order)) == pytest.approx(mean)


@given(
    st.lists(st.floats(-50, 50), min_size=2, max_size=8),
    st.floats(0.01, 20),
    st.sampled_from([1, 0.5, 1e-6, 0, -1, -3]),
)
def test_anyones_loss_lowers_the_power_mean(utilities, loss, order):
    before = np.array(utilities)
    after = before - np.eye(len(before))[0] * loss
    assert power_mean(after, 2.0, float(order)) < power_mean(before, 2.0, float(order))


@pytest.mark.parametrize("order", [1e-16, -2e-16, 1e-12, 2e-8, -1e-6, 0.99e-4, 1.01e-4])
def test_the_power_mean_is_smooth_around_the_geometric_mean(order):
    logs = np.random.default_rng(0).normal(5, 1, 1000)
    series = np.exp(logs.mean() + order * logs.var() / 2)
    assert power_mean(np.exp(logs), 1.0, order) == pytest.approx(series, rel=1e-13 + order**2)
