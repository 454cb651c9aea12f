import numpy as np
import pytest

from econ_env.economics.inequality import inequality


def figures(amounts, weights=None):
    return [each.tolist() for each in inequality(np.array(amounts, float), weights).values()]


def test_the_figures_of_a_pareto_distribution():
    """With index a, the Gini index is 1 / (2 a - 1), and the top p have p^(1 - 1 / a)."""
    amounts = -np.diff(np.linspace(1, 0, 10_001) ** (1 - 1 / 2))
    assert figures(amounts) == pytest.approx([1 / 3, 0.1, 0.1**0.5], abs=1e-5)


def test_a_person_who_straddles_a_percentile_counts_in_part():
    assert figures([3, 1]) == pytest.approx([0.25, 0.015, 0.15])


def test_weights_count_as_repeated_people_in_every_row():
    rows, weights = [[5, 0, 9], [1, 7, 2]], [2, 30, 1]
    np.testing.assert_allclose(figures(rows, weights), figures(np.repeat(rows, weights, axis=1)))


def test_nothing_is_equal_and_debts_are_not():
    assert figures([0, 0]) == [0, 0.01, 0.1]
    assert figures([-3, -1])[0] == pytest.approx(0.25)
