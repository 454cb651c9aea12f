"""The game as an env of RLlib's, the callback that opens its mask, and a Ray to run them on."""

import os
from collections.abc import Callable, Mapping
from functools import partial
from typing import Any, TypeVar
from unittest import mock

import numpy as np

from curricula import Curriculum, Teacher
from curricula.curriculum import ScheduleOrTeacherLike, as_schedule_or_teacher
from econ_env.adapters.parallel import PLANNER, ByAgent
from econ_env.adapters.turns import Turns

try:
    import ray
    from ray._private import ray_constants
    from ray.rllib.algorithms import Algorithm
    from ray.rllib.callbacks.callbacks import RLlibCallback
    from ray.rllib.env.env_runner_group import EnvRunnerGroup
    from ray.rllib.env.multi_agent_env import MultiAgentEnv
    from ray.rllib.env.multi_agent_env_runner import MultiAgentEnvRunner
    from ray.rllib.utils.metrics import ENV_RUNNER_RESULTS, NUM_AGENT_STEPS_SAMPLED_LIFETIME
except ModuleNotFoundError as error:
    raise ModuleNotFoundError(
        f"econ_env.rllib needs RLlib ({error}): run pip install 'ray[rllib]'", name=error.name
    ) from None

_Answer = TypeVar("_Answer")

_CHECKERS_SEED = 42  # RLlib tries out each new env with this, and with empty options
_PLANNERS_STEPS = ENV_RUNNER_RESULTS, NUM_AGENT_STEPS_SAMPLED_LIFETIME, PLANNER


class GameEnv(Turns, MultiAgentEnv):
    """A game as an env of RLlib's, for `config.environment(GameEnv, env_config={...})`.

    An agent acts only when its action counts. One that has a mask observes what RLlib's masking
    module reads.

    Args:
        env_config: The economy's "env_id", and any keywords of `parallel_env`.

    Attributes:
        game: The PettingZoo env inside.
    """

    def __init__(self, env_config: Mapping[str, Any]) -> None:
        if "env_id" not in env_config:
            raise ValueError('env_config must name the economy, as {"env_id": "TaxEconomy-v0"}')
        MultiAgentEnv.__init__(self)
        Turns.__init__(self, **env_config)
        self._runner: int | None = getattr(env_config, "worker_index", None)
        self._n_seeds = 0
        self._trainers_cap: float | None = None

    def reset(
        self, *, seed: int | None = None, options: dict[str, Any] | None = None
    ) -> tuple[ByAgent, ByAgent]:
        """Start an episode. In an env runner no two are the same, and a run still repeats.

        RLlib gives the same seeds to envs of neighbouring runners, to all envs when it checks
        them, and again for each batch of complete episodes.

        Args:
            seed: The episode's seed, which an env runner mixes with its own index. None goes on
                with the env's random stream.
            options: Gymnasium's options of a reset, or None. The game takes none of its own.

        Returns:
            The observations and the infos of the agents who act first.
        """
        if self._runner is None or seed is None:
            own_seed = seed
        elif seed == _CHECKERS_SEED and options == {}:
            own_seed = None
        else:
            self._n_seeds += 1
            rng = np.random.default_rng([seed, self._runner, self._n_seeds])
            own_seed = int(rng.integers(2**53))
        return super().reset(seed=own_seed, options=options)

    @property
    def cap_reached(self) -> float:
        """The cap that the callback last gave, or else the one of the env's own schedule."""
        return self.game.tax_cap if self._trainers_cap is None else self._trainers_cap

    def obey(self, cap: float, in_evaluation: bool) -> None:
        """Play under the training's cap. The callback of `curriculum_callback` calls this.

        Args:
            cap: The largest open rate.
            in_evaluation: Whether this env evaluates the training, and so takes no penalty.
        """
        if self.game.config.tax_annealing_schedule is not None:
            raise ValueError(
                "env_config has a tax_annealing_schedule, and curriculum_callback has a schedule "
                "too: keep only the callback's"
            )
        if PLANNER not in self.agents:
            raise ValueError(
                "curriculum_callback counts the planner's actions, and planner= takes them here: "
                "put the schedule in env_config, as tax_annealing_schedule"
            )
        self._trainers_cap = cap
        if in_evaluation:
            self.game.follow(cap, None)
        else:  # from the next reset, since the runner may hold a first observation with its mask
            self.game.set_tax_cap(cap, now=False)


def curriculum_callback(
    schedule: ScheduleOrTeacherLike, clock: str = "episodes", *, budget: int | None = None
) -> type:
    """Make a callback that keeps all of RLlib's envs under the cap that a schedule gives.

    The clock is read before each training step, and goes on from a checkpoint. Evaluation envs
    follow the cap, and take no penalty.

    Args:
        schedule: Anything that `curricula.as_schedule` takes. A teacher is refused.
        clock: "episodes" (per env), "steps" (tax periods, summed over the envs of all runners) or
            "progress" (the share of `budget`).
        budget: The tax periods of the whole training. It may be None, except for "progress".

    Returns:
        A class for `config.callbacks`.
    """
    if isinstance(as_schedule_or_teacher(schedule), Teacher):
        raise ValueError(
            "a gate or teacher cannot watch envs in several processes: give it to each env, as "
            "tax_annealing_schedule in env_config"
        )
    Curriculum(schedule, clock, budget=budget)  # refuses a bad clock before any process starts

    curriculum = partial(Curriculum, schedule, clock, budget=budget)
    return type("Scheduled", (CurriculumCallback,), {"new_curriculum": staticmethod(curriculum)})


class CurriculumCallback(RLlibCallback):
    """RLlib makes its callbacks with no arguments, so a subclass holds the schedule."""

    new_curriculum: Callable[..., Curriculum]

    def on_algorithm_init(self, *, algorithm: Algorithm, **_: object) -> None:
        """Set the cap now, and before each training step.

        RLlib has no callback before a training step or after `restore_from_path`, so this wraps
        the step.
        """
        training_step = algorithm.training_step

        def step_under_the_cap() -> object:
            self.open_masks(algorithm)
            return training_step()

        algorithm.training_step = step_under_the_cap
        algorithm.open_masks = partial(self.open_masks, algorithm)  # for `export_policy`
        try:
            self.open_masks(algorithm)
        except Exception:
            algorithm.cleanup()  # the user gets no algorithm to stop, and its runners hold CPUs
            raise

    def on_evaluate_start(self, *, algorithm: Algorithm, **_: object) -> None:
        self.open_masks(algorithm)

    def open_masks(self, algorithm: Algorithm) -> None:
        """Give every env the cap at the algorithm's count of tax periods."""
        config = algorithm.config
        new_curriculum = self.new_curriculum  # which travels to the runners without `self`
        n_envs = max(1, config.num_env_runners) * config.num_envs_per_env_runner
        n_periods = int(algorithm.metrics.peek(_PLANNERS_STEPS, default=0))

        def open_mask(runner: MultiAgentEnvRunner) -> None:
            for env in envs_of(runner):
                economy = env.game.config
                curriculum = new_curriculum(n_envs=n_envs, episode_length=economy.n_periods)
                cap = curriculum.cap(economy.largest_rate, n_periods)
                env.obey(cap, runner.config.in_evaluation)

        for group in (algorithm.env_runner_group, algorithm.eval_env_runner_group):
            if group is not None:
                ask_runners(group, open_mask)


def ask_runners(
    group: EnvRunnerGroup, function: Callable[[MultiAgentEnvRunner], _Answer]
) -> list[_Answer]:
    """Call `function` in each env runner, and return the answers. Its errors are raised here.

    Left to itself, RLlib would log an error, restart the runner, and go on without its samples.
    """

    def answer_or_error(runner: MultiAgentEnvRunner) -> _Answer | Exception:
        try:
            return function(runner)
        except Exception as error:
            return error

    answers = group.foreach_env_runner(answer_or_error)
    for answer in answers:
        if isinstance(answer, Exception):
            raise answer
    return answers


def envs_of(runner: MultiAgentEnvRunner) -> list[GameEnv]:
    """An env runner's envs. The trainer's own runner has none if others do the playing."""
    return [env.unwrapped for env in runner.env.envs] if runner.env else []


def start_local_ray(num_cpus: int | None = None) -> None:
    """Start Ray on the loopback address, with no dashboard and no contact with other machines.

    Call it before `build_algo`, which would start Ray with its defaults. A running Ray is kept.

    Args:
        num_cpus: The cores that Ray may use. None lets Ray count them.
    """
    if ray.is_initialized():
        return
    # Ray swaps a loopback address for the machine's own unless clusters are off, on Linux too.
    os.environ.update(
        {ray_constants.ENABLE_RAY_CLUSTERS_ENV_VAR: "0", "RAY_USAGE_STATS_ENABLED": "0"}
    )
    ray_constants.ENABLE_RAY_CLUSTER = False
    # Even with no dashboard and no statistics, this server asks clouds' metadata addresses.
    with mock.patch("ray._private.node.Node.start_api_server"):
        ray.init("local", num_cpus=num_cpus, include_dashboard=False, _node_ip_address="127.0.0.1")
