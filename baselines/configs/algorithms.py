"""The one table of algorithms. To add one, give it settings and a row here.

Classes are named as "module:name", so that reading a config does not load torch.
"""

from typing import NamedTuple

from baselines.configs import game_settings, sb3_settings
from baselines.configs.settings import AlgorithmSettings

_SB3, _GAME = "baselines.trainers.sb3", "baselines.trainers.game"
_PPO_ACTOR = ("mlp_extractor.policy_net", "action_net")


class Network(NamedTuple):
    """How an SB3 algorithm is built, and where its actor is found for a policy file."""

    model: str
    policy: str
    actor: tuple[str, ...]  # the policy's submodules, from the inputs to the actions
    squash: str = "clip"  # what brings a continuous action into its bounds


class Algorithm(NamedTuple):
    settings: type[AlgorithmSettings]
    discrete: bool = False
    continuous: bool = False
    reads_masks: bool = False
    needs_one_rate: bool = False
    trainer: str = f"{_SB3}.trainer:SB3Trainer"
    network: Network | None = None


ALGORITHMS = {
    "ppo": Algorithm(
        sb3_settings.PPOSettings,
        discrete=True,
        continuous=True,
        network=Network("stable_baselines3:PPO", f"{_SB3}.heads:GridPolicy", _PPO_ACTOR),
    ),
    "maskable-ppo": Algorithm(
        sb3_settings.PPOSettings,
        discrete=True,
        reads_masks=True,
        network=Network("sb3_contrib:MaskablePPO", f"{_SB3}.heads:MaskableGridPolicy", _PPO_ACTOR),
    ),
    "sac": Algorithm(
        sb3_settings.SACSettings,
        continuous=True,
        network=Network(
            "stable_baselines3:SAC",
            "stable_baselines3.sac:MlpPolicy",
            ("actor.latent_pi", "actor.mu"),
            squash="tanh",
        ),
    ),
    "td3": Algorithm(
        sb3_settings.TD3Settings,
        continuous=True,
        network=Network(
            "stable_baselines3:TD3", "stable_baselines3.td3:MlpPolicy", ("actor.mu",), squash="tanh"
        ),
    ),
    "dqn": Algorithm(
        sb3_settings.DQNSettings,
        discrete=True,
        reads_masks=True,
        needs_one_rate=True,
        network=Network(
            f"{_SB3}.dqn:DoubleDQN", "stable_baselines3.dqn:MlpPolicy", ("q_net.q_net",)
        ),
    ),
    "two-level": Algorithm(
        game_settings.TwoLevelSettings,
        discrete=True,
        continuous=True,
        reads_masks=True,
        trainer=f"{_GAME}.trainer:TwoLevelTrainer",
    ),
    "fictitious-play": Algorithm(
        game_settings.FictitiousSettings,
        discrete=True,
        reads_masks=True,
        trainer=f"{_GAME}.fictitious:FictitiousTrainer",
    ),
}
