"""The tasks. Whoever changes anything that a score depends on raises that task's version."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any

from baselines.configs.config import fingerprint
from curricula import checks
from econ_env import Evaluation
from econ_env.adapters import registry
from econ_env.evaluation.play import Episodes

if TYPE_CHECKING:
    from baselines.trainers.sb3.metered import Meter, MeteredEnvs

TRAINING_KEYWORDS = ("tax_annealing_schedule", "mask_penalty", "strict_mask")


def _mean_return(result: Evaluation) -> float:
    return result.mean_return


def _foreseen_gain(result: Evaluation) -> float | None:
    """In percent of consumption net of the cost of work, which is the unit of the env's reward."""
    return result.incidence["net_gain"]


def _audited_welfare(result: Evaluation) -> float | None:
    return result.audited_welfare


@dataclass(frozen=True)
class Task:
    """An economy, a budget in steps, the test episodes and a score.

    The test is `n_episodes` from `test_seed` on. What `measure` finds in them scores 0 at
    `untaxed` and 1 at `reference`. With `adapt_steps`, the workers of the training adapt and play
    them. Otherwise the economy's exact workers do.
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
    _meter: "Meter | None" = field(default=None, repr=False, compare=False)

    def make_envs(
        self, n_envs: int, seed: int, continuous: bool = False, **training: Any
    ) -> "MeteredEnvs":
        """An SB3 `VecEnv` that counts its steps in `n_steps`, and refuses to overspend `budget`.

        `training` may hold the env's `tax_annealing_schedule`, `mask_penalty` and `strict_mask`.
        """
        from baselines.trainers.sb3.metered import Meter, MeteredEnvs  # which loads torch

        for key in training:
            checks.one_of("keyword that a task leaves free", key, TRAINING_KEYWORDS)
        meter, keywords = self._meter or Meter(self.budget), {**self.env_kwargs, **training}
        envs = MeteredEnvs(meter, self.id_for(continuous), n_envs, keywords)
        envs.seed(seed)
        return envs

    @property
    def digest(self) -> str:
        """Only results with the same digest are compared."""
        test = self.n_episodes, self.test_seed, self.adapt_steps, self.untaxed, self.reference
        return fingerprint(
            [self.name, self.version, self.env_id, self.env_kwargs, self.budget, test]
        )

    def id_for(self, continuous: bool) -> str:
        return registry.find(self.env_id).twin if continuous else self.env_id

    def episodes(self, continuous: bool = False) -> Episodes:
        env_id, seeds = self.id_for(continuous), (self.n_episodes, self.test_seed)
        episodes = Episodes(env_id, self.env_kwargs, *seeds, self.adapt_steps)
        return episodes if self.adapt_steps else episodes.without_learning()


_LABOR: dict[str, Any] = {"n_episodes": 500, "untaxed": 0, "reference": 1.2325}
_WORLD: dict[str, Any] = {
    "budget": 64_000,
    "n_episodes": 200,
    "measure": _audited_welfare,
    "env_kwargs": {"welfare": "inverse_income_utility"},
    "adapt_steps": 6_400,
}
# Each `untaxed` and `reference` is a fixed rule's mean in `reference_results()`.
_TASKS = (
    Task("labor", 1, "TaxEconomy-v0", 1_024_000, **_LABOR),
    Task("dynamic", 1, "DynamicTaxEconomy-v0", 512_000, 500, 0, 1.3762),
    Task("savings", 1, "SavingsEconomy-v0", 384_000, 1, 0, 26.905, _foreseen_gain),
    Task("labor-learners", 1, "LearningTaxEconomy-v0", 256_000, **_LABOR),
    Task("world", 1, "LearningGatherTradeBuild-v0", untaxed=49.58, reference=72.05, **_WORLD),
    Task("cold-start", 1, "ColdStartGatherTradeBuild-v0", untaxed=50.41, reference=71.54, **_WORLD),
)


class _Tasks(dict[str, Task]):
    """The suite's tasks, by name."""

    def __missing__(self, name: str) -> Task:
        raise KeyError(_unknown(name))


TASKS = _Tasks({task.name: task for task in _TASKS})


def chosen_tasks(tasks: str | Task | Sequence[str | Task] | None) -> list[Task]:
    given = [tasks] if isinstance(tasks, str | Task) else list(TASKS if tasks is None else tasks)
    for each in given or [""]:
        if not isinstance(each, Task) and each not in TASKS:
            raise ValueError(_unknown(each))
    found = [each if isinstance(each, Task) else TASKS[each] for each in given]
    return list({task.name: task for task in found}.values())


def _unknown(name: object) -> str:
    return f"unknown task {name!r}; choose from: {', '.join(TASKS)}"
