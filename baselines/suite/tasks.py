"""The tasks. Whoever changes anything that a score depends on raises that task's version."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import TYPE_CHECKING, Any

from gymnasium.vector import AutoresetMode

from baselines.configs.config import fingerprint
from baselines.suite.gym_envs import MeteredGymEnvs
from baselines.suite.learners import TRAINING_KEYWORDS, Preset, config_on, train_config
from curricula import checks
from curricula.curriculum import ScheduleOrTeacherLike
from econ_env import Evaluation
from econ_env.adapters import registry
from econ_env.evaluation.play import Episodes
from econ_env.planners import Policy

if TYPE_CHECKING:
    from baselines.trainers.sb3.metered import MeteredEnvs

SPLITS = ("test", "validation")
_VALIDATION_OFFSET = 10**9  # from the test's seeds


def _mean_return(result: Evaluation) -> float:
    return result.mean_return


def _audited_welfare(result: Evaluation) -> float | None:
    return result.audited_welfare


@dataclass(frozen=True)
class Task:
    """A task of the suite: an economy, a budget in steps, the scored episodes and a score.

    Attributes:
        name: What tables and `run_suite` call it.
        version: It rises whenever anything changes that a score depends on.
        env_id: The id of its environment, with actions on the rate grid.
        budget: The tax periods that a training may play, summed over replicas.
        n_episodes: The number of episodes that are scored.
        untaxed: The value of `measure` that scores 0.
        reference: The value of `measure` that scores 1.
        measure: Reads that value from an `Evaluation`. By default it is the mean return.
        env_kwargs: The environment's keywords. By default there are none.
        adapt_steps: The length of a round in which the training's workers adapt, before they play
            the scored episodes. By default, 0, the economy's exact workers play those.
        test_seed: The seed of the first scored episode, `10**9` by default.
        return_ends: The returns that a learning curve shows as 0 and as 1. By default, None, they
            are `untaxed` and `reference`.
        ranks: Whether looking pays here, so that the task counts in the interquartile mean. By
            default it does. A task that does not is only a check.
        split: `"test"`, the default, or `"validation"` where `run_suite` was given that split.
    """

    name: str
    version: int
    env_id: str
    budget: int
    n_episodes: int
    untaxed: float
    reference: float
    measure: Callable[[Evaluation], float | None] = field(default=_mean_return, repr=False)
    env_kwargs: Mapping[str, Any] = field(default_factory=dict)
    adapt_steps: int = 0
    test_seed: int = 10**9
    return_ends: tuple[float, float] | None = None
    ranks: bool = True
    split: str = "test"

    def make_envs(
        self, n_envs: int, seed: int, continuous: bool = False, **training: Any
    ) -> "MeteredEnvs":
        """Make the task's envs as an SB3 `VecEnv`.

        Args:
            n_envs: The number of replicas.
            seed: The seed of the training. Two seeds share no episode.
            continuous: Whether actions are a `Box`. By default, False, they are grid levels.
            **training: Any of the env's `tax_annealing_schedule`, `mask_penalty` and `strict_mask`.

        Returns:
            Envs that count their steps in `n_steps`, and raise once they are a tenth over `budget`.
        """
        from baselines.trainers.sb3.metered import MeteredEnvs  # which loads torch

        keywords = self._keywords_with(training)
        envs = MeteredEnvs(self.id_for(continuous), n_envs, keywords, self.name, self.budget)
        envs.seed(seed)
        return envs

    def make_gym_envs(
        self,
        n_envs: int,
        seed: int,
        continuous: bool = False,
        autoreset_mode: AutoresetMode | str = AutoresetMode.NEXT_STEP,
        **training: Any,
    ) -> MeteredGymEnvs:
        """Make the task's envs as a Gymnasium vector env, with the episodes of `make_envs`.

        Args:
            n_envs: The number of replicas.
            seed: The seed of the training, so that `reset` needs none.
            continuous: Whether actions are a `Box`. By default, False, they are grid levels.
            autoreset_mode: `"NextStep"`, the default, `"SameStep"` or `"Disabled"`, or Gymnasium's
                `AutoresetMode` of that meaning. A step that only resets costs no budget.
            **training: Any of the env's `tax_annealing_schedule`, `mask_penalty` and `strict_mask`.

        Returns:
            Envs that count their steps in `n_steps`, and raise once they are a tenth over `budget`.
        """
        env_id, keywords = self.id_for(continuous), self._keywords_with(training)
        envs = MeteredGymEnvs(env_id, n_envs, keywords, autoreset_mode, self.name, self.budget)
        envs.seed_first_reset(seed)
        return envs

    def train_baseline(
        self,
        algorithm: str,
        seed: int,
        curriculum: ScheduleOrTeacherLike | Preset | None = Preset.CURRICULUM,
        *,
        clock: str = "episodes",
        overrides: Mapping[str, Any] | None = None,
    ) -> Policy:
        """Train one of our tuned learners on this task, under a curriculum of your choice.

        Args:
            algorithm: `"ppo"`, `"maskable-ppo"` or `"sac"`.
            seed: The seed of the training. It meets the same episodes under every curriculum.
            curriculum: A schedule, a function of the clock, a `Teacher`, or None for an open mask.
                By default it is the learner's own, as in our published results.
            clock: What your schedule reads: `"episodes"` of each replica, which is the default,
                `"steps"`, or `"progress"` from 0 to 1.
            overrides: Other changes to the learner's config, by dotted key. None by default.

        Returns:
            The last planner, which carries the cap that it reached.
        """
        config = config_on(self, {"baseline": algorithm}, overrides or {})
        if config is None:
            raise ValueError(f"our {algorithm} for {self.name} needs that task's own env_id")
        return train_config(config, self, seed, curriculum, clock)

    @property
    def digest(self) -> str:
        """Only results with the same digest are compared."""
        test = self.n_episodes, self.test_seed, self.adapt_steps, self.untaxed, self.reference
        return fingerprint(
            [self.name, self.version, self.env_id, self.env_kwargs, self.budget, test]
        )

    def id_for(self, continuous: bool) -> str:
        """Name the task's environment.

        Args:
            continuous: Whether its actions should be a `Box`.

        Returns:
            `env_id`, or the id of its continuous twin.
        """
        return registry.find(self.env_id).twin if continuous else self.env_id

    def episodes(self, continuous: bool = False) -> Episodes:
        """Describe the episodes that are scored.

        Args:
            continuous: Whether the planner's actions are a `Box`. False by default.

        Returns:
            Their id, keywords and seeds. Their `config` has the env's keywords, with defaults.
        """
        env_id, seeds = self.id_for(continuous), (self.n_episodes, self.test_seed)
        # With the shipped workers to take over, a training would gain by stalling its own.
        episodes = Episodes(env_id, self.env_kwargs, *seeds, self.adapt_steps, keeps_workers=True)
        return episodes if self.adapt_steps else episodes.without_learning()

    def _keywords_with(self, training: Mapping[str, Any]) -> dict[str, Any]:
        for key in training:
            checks.one_of("keyword that a task leaves free", key, TRAINING_KEYWORDS)
        return {**self.env_kwargs, **training}


def _world(name: str, env_id: str, untaxed: float, reference: float, **keywords: str) -> Task:
    """A task in the world, where a return is the welfare less that of workers with no coin."""
    at_the_start = -1.3
    return Task(
        name,
        version=2,
        env_id=env_id,
        budget=64_000,
        n_episodes=200,
        untaxed=untaxed,
        reference=reference,
        measure=_audited_welfare,
        env_kwargs={"welfare": "inverse_income_utility", **keywords},
        adapt_steps=6_400,
        return_ends=(untaxed - at_the_start, reference - at_the_start),
        ranks=False,  # in both worlds, one flat rate comes close to the reference
    )


_JOBS = {"participation_cost": [0, 5, 20, 60], "rate_min": -0.5}
_SAVINGS = {
    "skill_spread": [0.1, 0.7],
    "risk_aversion": [0.5, 2],
    "n_drawn_values": 3,
    "n_skills": 21,  # between fewer levels, a bracket's rate can fall on nobody
    "n_assets": 40,
}
# Each `untaxed` and `reference` is a fixed rule's mean in `reference_results()`.
_TASKS = (
    Task("labor", 1, "TaxEconomy-v0", 1_024_000, 500, 0, 1.2325),
    Task("jobs", 1, "TaxEconomy-v0", 1_024_000, 500, 0, 1.5429, env_kwargs=_JOBS),
    Task("dynamic", 1, "DynamicTaxEconomy-v0", 512_000, 500, 0, 1.3762),
    Task("savings", 2, "SavingsEconomy-v0", 384_000, 500, 0, 1.7027, env_kwargs=_SAVINGS),
    Task("labor-learners", 1, "LearningTaxEconomy-v0", 256_000, 500, 0, 1.2325),
    _world("world", "LearningGatherTradeBuild-v0", 52.5, 105.91, build_payments="drawn"),
    _world("cold-start", "ColdStartGatherTradeBuild-v0", 48.63, 68.83),
)


class _Tasks(dict[str, Task]):
    """The suite's tasks, by name."""

    def __missing__(self, name: str) -> Task:
        raise KeyError(_unknown(name))


TASKS = _Tasks({task.name: task for task in _TASKS})


def chosen_tasks(
    tasks: str | Task | Sequence[str | Task] | None, split: str = "test"
) -> list[Task]:
    """The tasks that a user names, or else all, each with the scored episodes of the split."""
    checks.one_of("split", split, SPLITS)
    given = [tasks] if isinstance(tasks, str | Task) else list(TASKS if tasks is None else tasks)
    for each in given or [""]:
        if not isinstance(each, Task) and each not in TASKS:
            raise ValueError(_unknown(each))
    found = [each if isinstance(each, Task) else TASKS[each] for each in given]
    if split == "validation":
        found = [
            replace(task, split=split, test_seed=task.test_seed + _VALIDATION_OFFSET)
            for task in found
        ]
    return list({task.name: task for task in found}.values())


def _unknown(name: object) -> str:
    return f"unknown task {name!r}; choose from: {', '.join(TASKS)}"
