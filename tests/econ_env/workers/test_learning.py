"""The ids whose workers learn inside `step`."""

import subprocess
import sys
import warnings
from pathlib import Path

import gymnasium as gym
import numpy as np
import pytest
from gymnasium.utils.env_checker import data_equivalence

import econ_env
from econ_env.adapters.batch import PlannerBatch
from econ_env.core import threads
from econ_env.evaluation.play import Episodes
from econ_env.evaluation.score import assess
from econ_env.learning import descent
from econ_env.workers.learning import LearningWorkers

WORLD, LABOR = "LearningGatherTradeBuild-v0", "LearningTaxEconomy-v0"
SMALL = {WORLD: {"period_length": 30, "n_periods": 3}, LABOR: {"n_workers": 30, "n_periods": 3}}

both = pytest.mark.parametrize("env_id", [WORLD, LABOR])


def make(env_id, seed=0, **keywords):
    env = gym.make(env_id, **SMALL[env_id] | keywords).unwrapped
    env.reset(seed=seed)
    return env


def play(env, n_steps, rate=0.0):
    infos = []
    for _ in range(n_steps):
        *_, terminated, truncated, info = env.step([round(rate * 20)] * 7)
        infos.append(info)
        if terminated or truncated:
            env.reset()
    return infos


def weights(policy):
    return np.concatenate([array.ravel() for layer in policy.members[0] for array in layer])


def test_labor_workers_learn_their_best_response_in_one_env():
    env = make(LABOR, n_workers=100, n_periods=10)
    play(env, 5000, 0.4)
    episodes = Episodes(LABOR, {"workers": env.workers})
    learned, exact = (
        assess([0.4] * 7, each, scored=False) for each in (episodes, episodes.without_learning())
    )
    assert learned.productivity == pytest.approx(exact.productivity, rel=0.05)
    assert learned.productivity != exact.productivity


def test_world_workers_learn_to_build_in_one_env():
    """With the whole cost of labor from the start, they would stand still by now."""
    outputs = [i["productivity"] for i in play(make(WORLD, period_length=100, n_periods=10), 1500)]
    assert np.mean(outputs[-91::10]) > max(1200, 2 * np.mean(outputs[9:50:10]))


@pytest.mark.parametrize(
    "keywords", [{}, {"worker_view": "full"}, {"welfare": lambda a: a.coin.min(1)}]
)
def test_the_worlds_kernel_plays_as_the_general_loop_does(keywords):
    keywords = (
        SMALL[WORLD] | {"workers": None, "learning": {"n_steps": 40}, "starting_coin": 9} | keywords
    )
    fast, slow = PlannerBatch(WORLD, 3, keywords), PlannerBatch(WORLD, 3, keywords)
    slow.workers = LearningWorkers(slow.game, fast.workers.settings, None)
    fast.workers.pace = slow.workers.pace = fast.workers.settings.pace_at(2e6)
    for batch in (fast, slow):
        batch.seed(1)
        batch.reset(batch.everyone)
        batch.government.decree([0.3] * 7)
        for which in ([True] * 3, [False, True, True]):
            batch.play(np.array(which))
    assert data_equivalence(fast.state_dict(), slow.state_dict())
    np.testing.assert_allclose(fast.workers.returns, slow.workers.returns)


@pytest.mark.parametrize("share", [1.0, 0.25])
def test_the_rewards_that_workers_learn_from_add_up_to_the_real_ones(share):
    settings = {"labor_cost": share, "n_steps": 1000}
    env = make(WORLD, workers="trained", learning=settings, period_length=100, order_labor=0)
    for _ in range(3):
        env.step([6] * 7)
    state, workers = env.state_dict(), env.snapshot()
    assert workers["tax"].sum() > 20
    unfelt = (1 - share) * env.config.labor_cost * workers["labor"]
    real = workers["utility"] + 1 / (1 - env.config.eta)
    np.testing.assert_allclose(
        state["workers.rewards"].reshape(-1, 4).sum(0), real + unfelt, atol=0.01
    )
    assert np.flatnonzero(state["workers.ends"]).tolist() == [1196, 1197, 1198, 1199]


def test_a_reset_in_the_middle_of_an_episode_ends_it_for_the_learner():
    env = make(LABOR)
    env.step([0] * 7)
    assert not env.state_dict()["workers.ends"].any()
    env.reset()
    assert env.state_dict()["workers.ends"].all()


@both
def test_a_seed_decides_new_workers_and_never_wipes_what_they_have_learned(env_id):
    env = make(env_id)
    first = weights(env.workers)
    assert np.array_equal(first, weights(make(env_id).workers))
    assert not np.array_equal(first, weights(make(env_id, seed=1).workers))
    copy = env.workers
    play(env, 20)
    learned = weights(env.workers)
    env.reset(seed=0)
    assert np.array_equal(weights(copy), first), "the attribute is a copy"
    assert np.array_equal(weights(env.workers), learned)
    assert not np.array_equal(learned, first)
    assert env.spec.nondeterministic


@both
def test_workers_start_from_a_policy_a_file_or_a_folder_and_can_be_frozen(env_id, tmp_path):
    play(env := make(env_id), 20)
    env.workers.save(tmp_path / "workers.npz")
    for start in (env.workers, tmp_path, str(tmp_path / "workers.npz")):
        going_on = make(env_id, workers=start)
        np.testing.assert_allclose(weights(going_on.workers), weights(env.workers), atol=1e-5)
    play(frozen := make(env_id, workers=tmp_path, workers_learn=False), 20)
    assert np.array_equal(weights(frozen.workers), weights(env.workers))


def test_workers_who_have_learned_before_skip_the_first_lessons():
    new, trained = (make(WORLD, workers=start).config.settings(1) for start in (None, "trained"))
    assert (new.pace_at(0).labor_cost, trained.pace_at(0).labor_cost) == (0, 1)
    assert (new.n_steps, make(WORLD).config.settings(32).n_steps) == (200, 100)


def test_the_older_world_id_plays_frozen_workers_alike():
    policy = make(WORLD, workers="trained").workers
    old, new = (
        econ_env.evaluate([0.2] * 7, name, SMALL[WORLD] | {"workers": policy}, 3)
        for name in ("GatherTradeBuild-v0", WORLD)
    )
    assert old.returns.tolist() == new.returns.tolist()


@both
def test_a_batch_shares_its_workers_who_learn_alike_in_any_number_of_threads(env_id, monkeypatch):
    monkeypatch.setattr(threads, "_MICROSECONDS_PER_THREAD", 1e-6)  # small as the work is
    monkeypatch.setattr(descent, "_ROWS_PER_SHARD", 16)

    def run(n_threads):
        envs = gym.make_vec(env_id, 10, **SMALL[env_id], learning={"n_threads": n_threads})
        envs.reset(seed=0)
        for _ in range(9):
            envs.step(np.full((10, 7), 4))
        return [weights(each) for each in envs.get_attr("workers")]

    first, *_, last = run(1)
    assert np.array_equal(first, last)
    for n_threads in (2, 5, None):
        assert np.array_equal(first, run(n_threads)[0])


def test_adaptation_changes_a_copy_and_moves_output_the_right_way():
    play(env := make(LABOR), 600)
    workers, before = env.workers, weights(env.workers)
    keywords = SMALL[LABOR] | {"workers": workers}
    assert not econ_env.evaluate([0.6] * 7, LABOR, keywords, 1, adapt_steps=300).settled
    keywords["learning"] = {"ent_coef": 0.003, "learning_rate": 0.001}
    exact = econ_env.evaluate([0.6] * 7, "TaxEconomy-v0", SMALL[LABOR], 20)
    naive, adapted = (
        econ_env.evaluate([0.6] * 7, LABOR, keywords, 20, adapt_steps=n) for n in (0, 9000)
    )
    gaps = [abs(each.productivity - exact.productivity) for each in (naive, adapted)]
    assert gaps[1] < gaps[0] / 2
    assert naive.score == adapted.score == exact.score, "it is against exact best responses"
    assert np.array_equal(weights(workers), before)
    again = econ_env.evaluate([0.6] * 7, LABOR, keywords | {"workers": adapted.workers}, 20)
    assert again.welfare == adapted.welfare


@both
def test_a_score_against_workers_who_know_nothing_is_refused(env_id):
    with pytest.raises(ValueError, match=r"workers.*adapt_steps"):
        econ_env.evaluate([0] * 7, env_id)
    with pytest.raises(ValueError, match=r"workers.*adapt_steps"):
        econ_env.record_episode([0] * 7, env_id)
    with pytest.raises(ValueError, match=r"raise adapt_steps to 1[05],000"):
        econ_env.evaluate([1.0] * 7, env_id, n_episodes=1, adapt_steps=1)


@pytest.mark.filterwarnings("ignore:the economy has died")
def test_new_workers_who_have_had_time_to_learn_give_about_the_exact_return():
    learned = econ_env.evaluate([1.0] * 7, LABOR, n_episodes=2, adapt_steps=1000)
    exact = econ_env.evaluate([1.0] * 7, "TaxEconomy-v0", n_episodes=2)
    assert learned.mean_return == pytest.approx(exact.mean_return, abs=0.05)


@pytest.mark.parametrize(
    ("env_id", "keywords", "message"),
    [
        (LABOR, {"workers": "trained"}, r"shape \(109,\).*shape \(11,\)"),
        (WORLD, {"workers": "trained", "worker_view": "full"}, r"\(109,\).*\(1227,\)"),
        (WORLD, {"workers": "trained", "bracket_cutoffs": [0, 9]}, r"\(109,\).*\(104,\)"),
        (WORLD, {"workers": "scripted"}, "ids without Learning"),
        (WORLD, {"learning": {"learning_rat": 1}}, "learning.*did you mean 'learning_rate'"),
        (WORLD, {"learning": {"ent_coef": {"kind": "gated"}}}, "only open a mask"),
        (LABOR, {"learning": {"n_steps": 100_000}, "n_workers": 10_000}, "over the limit"),
    ],
)
def test_bad_keywords_are_refused_by_name(env_id, keywords, message):
    with pytest.raises(ValueError, match=message):
        gym.make(env_id, **keywords)


def test_what_only_fits_other_ids_says_which():
    with pytest.raises(ValueError, match="play them in TaxEconomy-v0"):
        econ_env.make_batch(LABOR, 1)
    with pytest.raises(ValueError, match=f"use {LABOR}"):
        econ_env.evaluate([0] * 7, "TaxEconomy-v0", adapt_steps=10)


@both
def test_workers_who_diverge_stop_with_the_cause(env_id):
    with pytest.raises(econ_env.DivergedError, match=r"workers.*learning\.learning_rate"):
        play(make(env_id, learning={"learning_rate": 1e9}), 20)


def test_a_schedule_in_shares_of_the_budget_is_warned_of():
    with pytest.warns(UserWarning, match="counts episodes"):
        make(LABOR, tax_annealing_schedule=(0.3, 2))
    with warnings.catch_warnings(action="error"):
        for schedule in ((60, 0.01), 0.3, {"kind": "gated"}):
            make(LABOR, tax_annealing_schedule=schedule)


def test_the_user_is_told_when_the_economy_has_died():
    env = make(LABOR, n_periods=1, n_workers=200, learning={"learning_rate": 0.02})
    with pytest.warns(UserWarning, match="the economy has died"):
        play(env, 400, rate=1.0)
    with pytest.warns(UserWarning, match="the economy has died"):
        econ_env.evaluate([1] * 7, LABOR, {"workers": env.workers, "n_workers": 20}, 1)
    with warnings.catch_warnings(action="error"):
        play(make(LABOR, n_periods=1), 100, rate=0.5)


def test_they_need_no_torch():
    code = (
        f"import sys, gymnasium; env = gymnasium.make('econ_env:{LABOR}'); env.reset()\n"
        "[env.step([0] * 7) for _ in range(10)]; print('torch' in sys.modules)"
    )
    assert subprocess.check_output([sys.executable, "-c", code], text=True).strip() == "False"


@pytest.mark.parametrize(
    ("name", "env_id", "keywords"),
    [
        ("labor", "TaxEconomy-v0", {"n_workers": 5}),
        ("world", "GatherTradeBuild-v0", {"workers": "builtin:workers-v0", "period_length": 20}),
    ],
)
def test_a_state_dict_stored_in_format_1_plays_on_as_it_did(name, env_id, keywords):
    state = np.load(Path(__file__).parents[2] / f"fixtures/states-format-1/{name}.npz")
    env = gym.make(env_id, tax_annealing_schedule=(0, 0.1), n_periods=2, **keywords).unwrapped
    env.load_state_dict(state)
    np.testing.assert_allclose(env.step([9] * 7)[0], state["next_observation"], rtol=1e-6)


def test_workers_adapt_under_the_cap_on_other_episodes_and_then_slow_down(monkeypatch):
    played, play_period = [], LearningWorkers.play_period

    def noting(self, rates, *flags):
        played.append((rates.max(), self.game.skills().sum(), self.pace.learning_rate))
        play_period(self, rates, *flags)

    class Greedy:
        def predict(self, observations):
            return np.full((len(observations), 7), 20), None

    monkeypatch.setattr(LearningWorkers, "play_period", noting)
    keywords = SMALL[LABOR] | {"learning": {"learning_rate": 0.01}, "workers": make(LABOR).workers}
    econ_env.evaluate(
        Greedy(), LABOR, keywords, 1, seed=4, tax_cap=0.2, adapt_steps=50, adapt_rounds=1
    )
    rates, populations, paces = zip(*played, strict=True)
    assert (len(played), set(rates)) == (50, {0.2})
    assert make(LABOR, seed=4).snapshot()["skill"].sum() not in populations
    assert paces[0] == paces[33] == 0.01 > 4 * paces[-1]


def test_workers_count_tax_and_rebate_as_they_accrue():
    batch = econ_env.make_batch("GatherTradeBuild-v0", 1, 0, period_length=300, eta=0)
    game, rates, accounts = batch._game, np.full((1, 7), 0.5), np.zeros((2, 1, 4))
    batch.reset()
    for _ in range(299):
        game.script_actions(rates, np.ones(1, bool))
        batch.step(game.worker_actions, np.full((1, 7), 10))
    game.worker_accounts(rates, accounts)
    coin = batch.snapshot()["coin"]
    assert coin.max() > 50
    np.testing.assert_allclose(accounts[0] + 1, coin / 2 + coin.mean() / 2)
