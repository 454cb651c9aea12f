"""The PettingZoo env: a game batch of one."""

import copy
from collections.abc import Mapping
from typing import Any

import numpy as np
from gymnasium import spaces
from numpy.typing import NDArray
from pettingzoo import ParallelEnv

from curricula import checks
from econ_env.adapters.batch import EpisodeOverError
from econ_env.adapters.controls import RENDER_MODES, ReplicaControls
from econ_env.adapters.game_batch import GameBatch, Step
from econ_env.base.economy import Flags
from econ_env.core.pickling import PickledWhole

PLANNER = "planner"

ByAgent = dict[str, Any]


class TaxParallelEnv(PickledWhole, ReplicaControls, ParallelEnv):
    """The agents are `planner`, unless `planner=` plays it, and `worker_0`, `worker_1`, ...

    The planner's action counts on a period's first step, which `infos["planner"]["acts"]`
    announces. On other steps its mask opens only the rates in force. Its info always holds what a
    Gymnasium step's does too.
    """

    def __init__(self, env_id: str, render_mode: str | None = None, **keywords: Any) -> None:
        self._game = game = GameBatch(env_id, 1, **keywords)
        super().__init__(game._batch, 0, render_mode)
        self.metadata = {"name": self._batch.env_id.name, "render_modes": list(RENDER_MODES)}
        self.worker_observation_names = game.worker_observation_names
        self._workers = [f"worker_{i}" for i in range(self.config.n_workers)]
        self._has_planner = game.planner is None
        self._shows_mask = self._has_planner and not self._batch.env_id.continuous
        self._mask_shape = (*(game.planner_action_space.shape or ()), -1)
        self.possible_agents = [PLANNER] * self._has_planner + self._workers
        self.agents: list[str] = []
        self.action_spaces, self.observation_spaces = {}, {}
        for agent in self.possible_agents:  # each gets spaces of its own, to seed
            self.action_spaces[agent], self.observation_spaces[agent] = self._spaces(agent)
        parts = [game.planner_observation_space]
        parts += [game.worker_observation_space] * self.config.n_workers
        self.state_space = spaces.flatten_space(spaces.Tuple(parts))
        self._reported = list(enumerate(self._batch.economy.reported, start=1))  # after the reward
        self._planner_mask = self._mask_now()

    def action_space(self, agent: str) -> spaces.Space:
        return self.action_spaces[agent]

    def observation_space(self, agent: str) -> spaces.Dict:
        return self.observation_spaces[agent]

    def reset(
        self, seed: int | None = None, options: dict[str, Any] | None = None
    ) -> tuple[ByAgent, ByAgent]:
        self._batch.check_options(options)
        step = self._game.reset(seed)
        self.agents, self._planner_mask = list(self.possible_agents), self._mask_now()
        return self._observations(step), self._infos(acts=True)

    def step(
        self, actions: Mapping[str, Any]
    ) -> tuple[ByAgent, ByAgent, ByAgent, ByAgent, ByAgent]:
        if not self.agents:
            raise EpisodeOverError("the episode is over, or has not started: call reset()")
        self._check_agents(actions)
        worker_actions = [actions[agent] for agent in self._workers]
        if self._game.worker_masks is None:  # hours may come bare, or as the Box's array of one
            worker_actions = list(map(np.ravel, worker_actions))
        planner_actions = [actions[PLANNER]] if self._has_planner else None
        began = self._game.planner_acts
        step = self._game.step([worker_actions], planner_actions)
        acts = self._game.planner_acts
        if self._shows_mask and (began or acts):
            self._planner_mask = self._mask_now()
        agents, rewards = self.possible_agents, step.worker_rewards[0].tolist()
        if self._has_planner:
            rewards.insert(0, step.planner_rewards.item())
        terminated = step.done and self.config.at_horizon == "terminate"
        if step.done:
            self.agents = []
        return (
            self._observations(step),
            dict(zip(agents, rewards, strict=True)),
            dict.fromkeys(agents, terminated),
            dict.fromkeys(agents, step.done and not terminated),
            self._infos(acts),
        )

    def state(self) -> NDArray[np.float32]:
        """For a central critic: the planner's observation, then each worker's, in one vector."""
        if not self._batch.started[0]:
            raise EpisodeOverError("there is no state before the first episode: call reset()")
        step = self._game.last_step()
        return np.concatenate([step.planner_obs[0], step.worker_obs[0].ravel()])

    def action_masks(self) -> Flags:
        """The planner's mask: flat, instrument by instrument."""
        return self._game.planner_masks[0]

    def set_completions(self, n: int) -> None:
        self._game.set_completions(n)

    def set_tax_cap(self, rate: float | None, *, now: bool = True) -> None:
        self._game.set_tax_cap(rate, now=now)

    def load_state_dict(self, state: Mapping[str, Any]) -> None:
        super().load_state_dict(state)
        playing = self._batch.started[0] and not self._batch.at_horizon()[0]
        self.agents = list(self.possible_agents) if playing else []
        self._planner_mask = self._mask_now()

    def _spaces(self, agent: str) -> tuple[spaces.Space, spaces.Dict]:
        game = self._game
        planners = game.planner_action_space, game.planner_observation_space
        workers = game.worker_action_space, game.worker_observation_space
        action, observation = copy.deepcopy(planners if agent == PLANNER else workers)
        parts: dict[str, spaces.Space] = {"observation": observation}
        if isinstance(action, spaces.Discrete):
            parts["action_mask"] = _mask_space(action.n)
        elif isinstance(action, spaces.MultiDiscrete):
            parts["action_mask"] = spaces.Tuple(map(_mask_space, action.nvec))
        return action, spaces.Dict(parts)

    def _mask_now(self) -> NDArray[np.int8]:
        return self._game.planner_masks.reshape(self._mask_shape).view(np.int8)

    def _check_agents(self, actions: Mapping[str, Any]) -> None:
        if not isinstance(actions, Mapping):
            raise TypeError(f"actions must map each agent to its action, got {actions!r:.80}")
        if actions.keys() != self.action_spaces.keys():
            for agent in actions:
                checks.one_of("agent", agent, self.action_spaces)
            missing = [agent for agent in self.agents if agent not in actions]
            raise ValueError(f"every agent acts on every step; there is no action for {missing}")

    def _observations(self, step: Step) -> ByAgent:
        seen: ByAgent = {}
        if self._has_planner:
            seen[PLANNER] = {"observation": step.planner_obs[0]}
            if self._shows_mask:
                mask = self._planner_mask.copy()
                seen[PLANNER]["action_mask"] = mask if mask.ndim == 1 else tuple(mask)
        observations = step.worker_obs[0].copy()
        for i, agent in enumerate(self._workers):  # faster than iterating over the array
            seen[agent] = {"observation": observations[i]}
        if self._game.worker_masks is not None:
            masks = self._game.worker_masks[0].astype(np.int8)
            for i, agent in enumerate(self._workers):
                seen[agent]["action_mask"] = masks[i]
        return seen

    def _infos(self, acts: bool) -> ByAgent:
        infos: ByAgent = {agent: {} for agent in self.possible_agents}
        if self._has_planner:
            infos[PLANNER] = self._planner_info(acts)
        return infos

    def _planner_info(self, acts: bool) -> dict[str, Any]:
        """The planner's info. A closed action is counted on the step whose reward pays for it."""
        batch = self._batch
        mask = batch.mask.state
        cap = mask["cap"].item()
        n_clipped = mask["n_clipped"].item() if acts else 0
        penalty = 0.0
        if n_clipped:
            _, penalty = batch.mask.charge(0.0, mask["excess"].item(), cap)
        info = {
            "acts": acts,
            "rates": batch.government.rates[0].copy(),
            "tax_cap": cap,
            "n_clipped": n_clipped,
            "mask_penalty": penalty,
        }
        outcome = batch.economy.outcome.item(0)
        for i, name in self._reported:
            info[name] = outcome[i]
        return info


def _mask_space(n_actions: int | np.integer) -> spaces.Box:
    return spaces.Box(0, 1, (int(n_actions),), np.int8)
