"""The hyperparameters of runs in which workers learn."""

from typing import Annotated, Any, Literal

from pydantic import Field, PlainValidator

from baselines.configs.scheduled import Varying
from baselines.configs.settings import AlgorithmSettings, Context, Workforce
from curricula import Constant, checks
from econ_env.adapters.registry import EnvId
from econ_env.core.validation import Float, Int, Keywords
from econ_env.learning.settings import NetworkSettings, Share
from econ_env.planners import FreeMarket, Planner, Random, Saez, USFederal
from econ_env.workers.config import SCRIPTED

LEARN, FROZEN = "learn", "frozen"
EVOLUTION = "evolution"
BASELINES: dict[str, type[Planner]] = {
    "free-market": FreeMarket,
    "us-federal": USFederal,
    "saez": Saez,
    "random": Random,
}


def baseline_planner(spec: Any) -> Planner | None:
    """The baseline that a name, or a dict of `name` and its arguments, stands for."""
    if not isinstance(spec, dict):
        return BASELINES[spec]() if isinstance(spec, str) and spec in BASELINES else None
    arguments = dict(spec)
    name = checks.one_of("baseline planner", arguments.pop("name", None), BASELINES)
    try:
        return BASELINES[name](**arguments)
    except TypeError:
        raise ValueError(f"{name} cannot take {arguments}") from None


def _planner_spec(spec: Any) -> Any:
    if isinstance(spec, bool) or not isinstance(spec, str | int | float | list | dict):
        raise ValueError(f"must be learn, rates, a baseline's name or a path, got {spec!r:.80}")
    if spec in (FROZEN, SCRIPTED):
        raise ValueError(
            f"say which planner is {spec}: a run folder, rates, or one of {', '.join(BASELINES)}"
        )
    baseline_planner(spec)
    return spec


class LearnerSettings(NetworkSettings):
    learning_rate: Varying = Constant(1e-3)
    """The optimiser's step size, as a number or a schedule."""
    ent_coef: Varying = Constant(0.05)
    """The weight of the entropy bonus, as a number or a schedule."""


class WorkerSettings(LearnerSettings):
    play: Literal["learn", "frozen", "scripted"] = "learn"
    """With `learn` the workers train, and with `frozen` they stay as `start` gives them. With
    `scripted` they follow the economy's own rule, which in the labor economy is exact."""
    start: str | None = None
    """The workers to start from: a run folder, a policy file, or shipped ones such as `trained`.
    Their network takes the place of `net_arch`."""
    labor_cost: Varying = Constant(1.0)
    """The share of labor's cost that workers feel as they learn, as a number or a schedule."""


class PlannerSettings(LearnerSettings):
    play: Annotated[Any, PlainValidator(_planner_spec)] = LEARN
    """With `learn` the planner trains. A fixed planner is a run folder, a policy file, one rate,
    a list of rates, or one of `free-market`, `us-federal`, `random` and `saez`. Those take
    arguments as in `{name: saez, elasticity: 3}`."""
    method: Literal["ppo", "evolution"] = "ppo"
    """How it learns: `ppo` or `evolution`. Evolution reads only `learning_rate`, `spread` and
    `varies`."""
    spread: Varying = Constant(0.1)
    """The standard deviation of evolution's variations, as a number or a schedule."""
    varies: list[Literal["level", "trend", "brackets"]] = Field(["level"], min_length=1)
    """What evolution learns: the `level` of all rates, their `trend` over the episode, or a
    separate rate for each of the `brackets`."""
    time_scale: tuple[Float, Annotated[Float, Field(gt=0)]] | None = None
    """The centre and the spread by which PPO's network reads the time left. `null` measures them
    over a whole episode."""


class FirstPhase(Keywords):
    share: Share = 0.3
    """The share of the budget in which workers train before the planner takes over."""
    tax: Varying = Constant(1.0)
    """A factor on this phase's random rates. At 0 there is no tax."""
    learning_rate: Varying | None = None
    """The workers' learning rate in this phase. `null` takes the one that they start the next
    phase with."""
    ent_coef: Varying | None = None
    """The workers' entropy bonus in this phase. `null` takes the one that they start the next
    phase with."""
    labor_cost: Varying | None = None
    """The share of labor's cost that workers feel in this phase. `null` takes the one that they
    start the next phase with."""


class BothSides(AlgorithmSettings):
    workers: WorkerSettings = WorkerSettings.parse({})
    planner: PlannerSettings = PlannerSettings.parse({})
    random_share: Float = Field(0.0, ge=0, lt=1)
    """The share of replicas under random rates, which keep workers responsive to any."""

    @property
    def planner_learns(self) -> bool:
        return self.planner.play == LEARN

    def workforce(self, env_id: EnvId, env: dict[str, Any]) -> Workforce:
        return Workforce(False, True, self.workers.play == LEARN, env_id.has_exact_workers)

    def check(self, context: Context) -> None:
        """Refuse sides that cannot play this economy."""
        workers, env_id, n_envs = self.workers, context.env_id, context.n_envs
        if env_id.learns:
            plain = env_id.without_learning(context.env)[0]
            raise ValueError(f"this algo trains the workers itself: set env_id to {plain}")
        env_id.game()
        if self.planner_learns and env_id.continuous:
            raise ValueError(f"this planner learns rates on the grid: set env_id to {env_id.twin}")
        if context.env.get("workers", SCRIPTED) != SCRIPTED:
            raise ValueError("drop env.workers: here hyperparameters.workers says who they are")
        if workers.play != LEARN and self.planner.play != LEARN:
            raise ValueError("neither side learns: `econ-env evaluate` scores a fixed planner")
        if workers.play != LEARN and (workers.play == FROZEN) != bool(workers.start):
            raise ValueError("frozen workers need a workers.start, and scripted ones take none")
        if self.planner.method == EVOLUTION and n_envs - int(self.random_share * n_envs) < 2:
            raise ValueError("evolution compares pairs of replicas: raise n_envs")


class TwoLevelSettings(BothSides):
    """The hyperparameters of `two-level`."""

    first_phase: FirstPhase = FirstPhase.parse({})

    @property
    def head_start(self) -> float:
        """The first phase is skipped when either side does not learn."""
        return self.first_phase.share if self.workers.play == self.planner.play == LEARN else 0.0


class FictitiousSettings(BothSides):
    """The hyperparameters of `fictitious-play`."""

    n_episodes: Int = Field(20, ge=1, le=100_000)
    """The episodes per replica in which one side learns its answer. A round has twice as many."""
    mixing_rate: Float | None = Field(None, gt=0, le=1)
    """The weight of each new answer in the average. `null` gives it 1/k in round k."""
    max_members: Int = Field(30, ge=1, le=1000)
    """The most policies in an average. Beyond that, the lightest is dropped."""

    def check(self, context: Context) -> None:
        if not context.env_id.has_exact_workers:
            raise ValueError("fictitious-play is for the labor economy: use two-level here")
        if not self.workers.play == self.planner.play == LEARN:
            raise ValueError("in fictitious-play both sides learn: use two-level to fix one")
        super().check(context)
