"""Double DQN (van Hasselt et al., 2016) under the tax mask, with soft target updates.

The mask is read from the cap in each observation, so a replayed transition brings its own.
"""

from typing import Any

import numpy as np
import torch
from stable_baselines3 import DQN
from stable_baselines3.common.utils import polyak_update
from torch import Tensor

from baselines.trainers.sb3.replay import PrioritizedReplay
from curricula.masks import is_open

_CAP = 0  # its place in an observation


class DoubleDQN(DQN):
    """`exploration_rate` and `importance` are set from outside, before each update."""

    replay_buffer: PrioritizedReplay

    def __init__(self, policy: Any, env: Any, priority_exponent: float, **keywords: Any) -> None:
        replay = {"exponent": priority_exponent}
        super().__init__(
            policy,
            env,
            replay_buffer_class=PrioritizedReplay,
            replay_buffer_kwargs=replay,
            **keywords,
        )
        self._grid, self.importance = env.config.cap_grids[0], 1.0

    def train(self, gradient_steps: int, batch_size: int = 100) -> None:
        self._update_learning_rate(self.policy.optimizer)
        for _ in range(gradient_steps):
            batch, places, weights = self.replay_buffer.draw(batch_size, self.importance)
            values = self.q_net(batch.observations).gather(1, batch.actions.long())
            errors = (values - self.targets(batch)).flatten()
            losses = torch.nn.functional.huber_loss(errors, torch.zeros_like(errors), "none")
            loss = (torch.as_tensor(weights) * losses).mean()
            self.policy.optimizer.zero_grad()
            loss.backward()
            torch.nn.utils.clip_grad_norm_(self.q_net.parameters(), self.max_grad_norm)
            self.policy.optimizer.step()
            self.replay_buffer.note_errors(places, errors.detach().numpy())
            polyak_update(self.q_net.parameters(), self.q_net_target.parameters(), self.tau)
        self._n_updates += gradient_steps
        self.logger.record("train/loss", loss.item())

    @torch.no_grad()
    def targets(self, batch: Any) -> Tensor:
        """The online network picks the next open action, and the target network values it."""
        chosen = self.greedy(batch.next_observations)[:, None]
        onward = self.q_net_target(batch.next_observations).gather(1, chosen)
        return batch.rewards + (1 - batch.dones) * self.gamma * onward

    @torch.no_grad()
    def greedy(self, observations: Tensor) -> Tensor:
        closed = torch.as_tensor(~self._masks(observations.numpy()))
        return self.q_net(observations).masked_fill(closed, -torch.inf).argmax(dim=1)

    def _masks(self, observations: np.ndarray) -> np.ndarray:
        return is_open(self._grid, observations[:, _CAP, None])

    def _sample_action(self, learning_starts: int, *_: Any, **__: Any) -> tuple[Any, Any]:
        """Each replica explores for itself, among the open rates."""
        observations: Any = self._last_obs
        masks = self._masks(observations)
        chance = self.exploration_rate if self.num_timesteps >= learning_starts else 1
        random = torch.multinomial(torch.as_tensor(masks, dtype=torch.float32), 1).flatten()
        greedy = self.greedy(torch.as_tensor(observations))
        actions = torch.where(torch.rand(len(masks)) < chance, random, greedy).numpy()
        return actions, actions

    def _on_step(self) -> None:
        """SB3 copies the target network and sets the exploration rate here."""
