"""The game in turns: an agent is shown something, and asked to act, only when its action counts."""

from collections.abc import Mapping
from typing import Any

import numpy as np
from gymnasium import spaces

from econ_env.adapters.parallel import PLANNER, ByAgent, TaxParallelEnv

EVERYONE = "__all__"


class Turns:
    """The protocol of RLlib's `MultiAgentEnv`, around the PettingZoo env `game`.

    An agent that has a mask observes a dict of "observations" and one flat "action_mask", and
    any other a plain vector. A reward comes with the agent's next observation, and sums the steps
    since its action. At the end of an episode all agents observe.
    """

    def __init__(self, env_id: str, **keywords: Any) -> None:
        self.game = game = TaxParallelEnv(env_id, **keywords)
        self.possible_agents, self.agents = list(game.possible_agents), list(game.possible_agents)
        self.action_spaces, self.render_mode = game.action_spaces, game.render_mode
        self.observation_spaces = {
            agent: _flat_space(space) for agent, space in game.observation_spaces.items()
        }
        self._ignored = {
            agent: np.zeros(space.shape or (), int) for agent, space in game.action_spaces.items()
        }
        self._owed = dict.fromkeys(self.agents, 0.0)

    def reset(
        self, *, seed: int | None = None, options: dict[str, Any] | None = None
    ) -> tuple[ByAgent, ByAgent]:
        seen, infos = self.game.reset(seed, options)
        self._owed = dict.fromkeys(self.agents, 0.0)
        if not self._due():
            seen, *_, infos = self._play({})
        due = self._due()
        return {agent: _flat(seen[agent]) for agent in due}, {agent: infos[agent] for agent in due}

    def step(
        self, actions: Mapping[str, Any]
    ) -> tuple[ByAgent, ByAgent, ByAgent, ByAgent, ByAgent]:
        if self.game.agents and actions.keys() != set(due := self._due()):
            raise ValueError(f"it is the turn of {due}, but the actions are for {list(actions)}")
        seen, terminated, truncated, infos = self._play(actions)
        due = self._due() if self.game.agents else self.agents
        paid = {agent: self._owed[agent] for agent in due}
        self._owed |= dict.fromkeys(due, 0.0)
        return (
            {agent: _flat(seen[agent]) for agent in due},
            paid,
            {EVERYONE: all(terminated.values())},
            {EVERYONE: all(truncated.values())},
            {agent: infos[agent] for agent in due},
        )

    def render(self) -> Any:
        return self.game.render()

    def _play(self, actions: Mapping[str, Any]) -> tuple[ByAgent, ...]:
        """Step until it is someone's turn. Nobody's comes while `planner=` announces its rates."""
        seen, rewards, *rest = self.game.step({**self._ignored, **actions})
        for agent, reward in rewards.items():
            self._owed[agent] += reward
        return self._play({}) if self.game.agents and not self._due() else (seen, *rest)

    def _due(self) -> list[str]:
        planner_acts, workers_act = self.game._game.planner_acts, self.game._game.workers_act
        return [each for each in self.agents if (planner_acts if each == PLANNER else workers_act)]


def _flat_space(space: spaces.Dict) -> spaces.Space:
    if "action_mask" not in space.spaces:
        return space["observation"]
    mask = spaces.Box(0, 1, (spaces.flatdim(space["action_mask"]),), np.float32)
    return spaces.Dict(observations=space["observation"], action_mask=mask)


def _flat(seen: Mapping[str, Any]) -> Any:
    if "action_mask" not in seen:
        return seen["observation"]
    mask = np.asarray(seen["action_mask"], np.float32).ravel()
    return {"observations": seen["observation"], "action_mask": mask}
