"""The table from a config's `algo` to its settings, and to the actions that it can take."""

from typing import NamedTuple

from baselines.configs import game_settings, sb3_settings
from baselines.configs.settings import AlgorithmSettings


class Algorithm(NamedTuple):
    settings: type[AlgorithmSettings]
    discrete: bool
    continuous: bool


ALGORITHMS = {
    "ppo": Algorithm(sb3_settings.PPOSettings, discrete=True, continuous=True),
    "maskable-ppo": Algorithm(sb3_settings.PPOSettings, discrete=True, continuous=False),
    "sac": Algorithm(sb3_settings.SACSettings, discrete=False, continuous=True),
    "td3": Algorithm(sb3_settings.TD3Settings, discrete=False, continuous=True),
    "dqn": Algorithm(sb3_settings.DQNSettings, discrete=True, continuous=False),
    "two-level": Algorithm(game_settings.TwoLevelSettings, discrete=True, continuous=True),
    "fictitious-play": Algorithm(game_settings.FictitiousSettings, discrete=True, continuous=False),
}
