"""The table from a config's `algo` to its settings and its trainer."""

from typing import TYPE_CHECKING, Any, ClassVar, NamedTuple

from econ_env.core.validation import Keywords

if TYPE_CHECKING:
    from baselines.configs.config import RunConfig


class AlgorithmSettings(Keywords):
    """A config's `hyperparameters`. By default a planner learns, from the first step on."""

    plays_workers: ClassVar[bool] = False  # whether the trainer does, and not the env

    @property
    def head_start(self) -> float:
        """The share of the budget that passes before the planner starts."""
        return 0.0

    @property
    def planner_learns(self) -> bool:
        return True

    @property
    def workers_learn(self) -> bool:
        """Whether the trainer teaches the workers."""
        return False

    def check(self, config: "RunConfig") -> None:
        """Raise a ValueError if these settings do not fit the rest of the config."""


class Algorithm(NamedTuple):
    """The classes are given by name, so that only training loads torch."""

    settings: Any
    trainer: str
    discrete: bool
    continuous: bool


def _sb3(settings: str, discrete: bool, continuous: bool) -> Algorithm:
    trainer = "baselines.sb3.trainer:SB3Trainer"
    return Algorithm(f"baselines.sb3.settings:{settings}", trainer, discrete, continuous)


def _two_level(settings: str, trainer: str, continuous: bool) -> Algorithm:
    home = "baselines.two_level"
    return Algorithm(f"{home}.settings:{settings}", f"{home}.{trainer}", True, continuous)


ALGORITHMS = {
    "ppo": _sb3("PPOSettings", discrete=True, continuous=True),
    "maskable-ppo": _sb3("PPOSettings", discrete=True, continuous=False),
    "sac": _sb3("SACSettings", discrete=False, continuous=True),
    "td3": _sb3("TD3Settings", discrete=False, continuous=True),
    "dqn": _sb3("DQNSettings", discrete=True, continuous=False),
    "two-level": _two_level("TwoLevelSettings", "trainer:TwoLevelTrainer", continuous=True),
    "fictitious-play": _two_level(
        "FictitiousSettings", "fictitious:FictitiousTrainer", continuous=False
    ),
}
