"""Each algorithm's hyperparameters, under SB3's names. Importing this does not load torch."""

from typing import Literal

from pydantic import Field

from baselines.configs.scheduled import Varying, VaryingOrAuto
from baselines.configs.settings import AlgorithmSettings, Context
from curricula import Constant
from econ_env.base.config import BracketConfig
from econ_env.core.validation import Float, Int
from econ_env.learning.settings import Width

MAX_ROLLOUT = 4_000_000


class Hyperparameters(AlgorithmSettings):
    learning_rate: Varying = Constant(3e-4)
    """The optimiser's step size, as a number or a schedule."""
    gamma: Float = Field(0.99, ge=0, le=1)
    """The discount on each later period's reward."""
    batch_size: Int = Field(256, ge=2, le=1_000_000)
    """The number of transitions in each gradient step."""
    net_arch: list[Width] = Field([64, 64], max_length=8)
    """The widths of the hidden layers."""
    flat_rate: bool = False
    """The planner chooses one rate for all brackets, and still sets any other instrument."""

    def check(self, context: Context) -> None:
        if self.flat_rate and not isinstance(context.env_id.configure(context.env), BracketConfig):
            raise ValueError("flat_rate needs an economy with tax brackets: drop it")


class PPOSettings(Hyperparameters):
    """The hyperparameters of `ppo` and `maskable-ppo`."""

    n_steps: Int = Field(10, ge=1, le=100_000)
    """The steps that each replica takes between updates."""
    n_epochs: Int = Field(4, ge=1, le=1000)
    """The number of passes over each rollout."""
    gae_lambda: Float = Field(0.95, ge=0, le=1)
    """The lambda of generalised advantage estimation."""
    clip_range: Float = Field(0.2, gt=0)
    """How far an update may move an action's probability."""
    ent_coef: Varying = Constant(0.0)
    """The weight of the entropy bonus, as a number or a schedule."""
    vf_coef: Float = Field(0.5, ge=0)
    """The weight of the value loss."""
    max_grad_norm: Float = Field(0.5, gt=0)
    """Gradients are clipped to this norm."""
    activation: Literal["tanh", "relu"] = "tanh"
    """The hidden layers' activation."""
    smooth_head: bool = True
    """Let neighbouring grid rates share what is learned about them."""
    steady_rates: bool | list[str] = False
    """The actor sees only the cap, so its best rates are the same in every period. A list names
    the entries of the observation that it sees besides."""
    untaxed_start: bool = False
    """The untrained actor finds no tax likeliest. On the default grid its mean rate is 8%."""

    def check(self, context: Context) -> None:
        super().check(context)
        rollout = context.n_envs * self.n_steps
        if not 2 <= rollout <= MAX_ROLLOUT:
            raise ValueError(f"n_envs x n_steps is {rollout:,}: keep it from 2 to {MAX_ROLLOUT:,}")
        if rollout % self.batch_size == 1:
            raise ValueError(
                f"n_envs x n_steps = {rollout} leaves a last minibatch of one, whose advantage "
                "is NaN: change hyperparameters.batch_size"
            )


class OffPolicySettings(Hyperparameters):
    buffer_size: Int = Field(100_000, ge=1, le=10_000_000)
    """The number of transitions that the replay buffer holds."""
    learning_starts: Int = Field(1000, ge=0)
    """The steps of random play before the first update."""
    train_freq: Int = Field(1, ge=1, le=100_000)
    """The steps that each replica takes between updates."""
    gradient_steps: Int = Field(1, ge=1, le=100_000)
    """The number of gradient steps in each update."""
    tau: Float = Field(0.005, gt=0, le=1)
    """The share of the gap that the target networks close in each update."""


class SACSettings(OffPolicySettings):
    """The hyperparameters of `sac`."""

    ent_coef: VaryingOrAuto = "auto"
    """The weight of the entropy bonus, as a number or a schedule. `auto` learns it."""
    n_steps: Int = Field(1, ge=1, le=100)
    """The number of real rewards that a critic's target sums before it turns to an estimate."""
    steady_rates: bool | list[str] = False
    """The actor sees only the cap, so its best rates are the same in every period. A list names
    the entries of the observation that it sees besides."""


class TD3Settings(OffPolicySettings):
    """The hyperparameters of `td3`."""

    action_noise: Varying = Constant(0.1)
    """The standard deviation of the exploration noise, as a number or a schedule."""
    policy_delay: Int = Field(2, ge=1)
    """The critics' gradient steps for each one of the actor."""
    target_policy_noise: Float = Field(0.2, ge=0)
    """The standard deviation of the noise on the target's action."""


class DQNSettings(OffPolicySettings):
    """The hyperparameters of `dqn`."""

    exploration_rate: Varying = Constant(0.1)
    """The chance of playing a random open rate, as a number or a schedule."""
    priority_exponent: Float = Field(0.0, ge=0, le=1)
    """Above 0, replay favours transitions with large errors. 0.6 is usual."""
    importance: Varying = Constant(1.0)
    """The share of prioritised replay's bias that is corrected, as a number or a schedule."""
