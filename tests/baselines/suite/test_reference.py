"""What ships: the tasks' scales, our results, and a planner for each task."""

from functools import partial

import pytest

from baselines import TASKS, load_planner, reference_results
from baselines.configs.loading import differences, load_config
from baselines.suite.attempt import attempt
from baselines.suite.entrants import from_source
from baselines.suite.learners import BASELINES
from baselines.suite.rules import follow_rule
from baselines.suite.running import REFERENCE

RESULTS = reference_results()
every_task = pytest.mark.parametrize("task", TASKS.values(), ids=TASKS)


def results(task, algorithm):
    return RESULTS[(RESULTS.task == task.name) & (RESULTS.algorithm == algorithm)]


@every_task
def test_a_task_is_as_it_was_when_our_results_were_made(task):
    """If this fails, raise the task's version and run the suite again."""
    own = RESULTS[RESULTS.task == task.name]
    assert set(own.task_digest) == {task.digest}
    assert own.error.isna().all()
    assert (own.n_steps <= task.budget).all()
    reference = "best-flat" if task.adapt_steps else "optimum"
    means = own.groupby("algorithm").score.mean()
    assert [means["no-tax"], means[reference]] == pytest.approx([0, 1], abs=1e-3)


@every_task
def test_a_task_ranks_if_the_best_constant_leaves_room(task):
    assert task.ranks == (results(task, "best-constant").score.mean() <= 0.9)


@every_task
@pytest.mark.parametrize("algorithm", BASELINES)
def test_a_baseline_has_all_its_seeds_and_the_settings_of_its_preset(task, algorithm):
    assert list(results(task, algorithm).seed) in (list(range(5)), list(range(10)))
    stored = load_config(REFERENCE.path / "results" / algorithm / f"{task.name}.yaml")
    today = from_source(algorithm, [task], {}).configs[task.name]
    assert differences(stored.meaning(), today.meaning()) == {}


@pytest.mark.parametrize("name", ["labor", "jobs", "dynamic", "savings", "labor-learners"])
def test_a_shipped_planner_repeats_the_median_score(name):
    scores = sorted(results(task := TASKS[name], "maskable-ppo").score)
    found = attempt(lambda *_: load_planner(f"builtin:{name}"), task, 0).figures["score"]
    assert found == pytest.approx(scores[(len(scores) - 1) // 2], abs=1e-3)


@pytest.mark.parametrize("name", ["world", "cold-start"])
def test_a_shipped_planner_sets_about_the_median_seeds_rate(name):
    """Its own workers are not shipped, so it meets others here."""
    own, episodes = results(TASKS[name], "maskable-ppo"), TASKS[name].episodes().without_learning()
    rates = episodes._replace(n_episodes=20).play(load_planner(f"builtin:{name}")).rates
    median = own.sort_values("score").iloc[(len(own) - 1) // 2]
    assert rates.mean() == pytest.approx(median.mean_rate, abs=0.04)


@pytest.mark.parametrize(
    ("name", "rule"), [("labor", "optimum"), ("dynamic", "saez"), ("savings", "us-federal")]
)
def test_a_rule_repeats_its_score(name, rule):
    found = attempt(partial(follow_rule, rule), TASKS[name], 0).figures["score"]
    assert found == pytest.approx(results(TASKS[name], rule).score.item(), abs=1e-4)
