"""The game in turns: an agent is shown something, and asked to act, only when its action counts."""

from collections.abc import Mapping
from typing import Any, NamedTuple

import numpy as np
from gymnasium import spaces
from numpy.typing import ArrayLike, NDArray

from econ_env.adapters.parallel import PLANNER, ByAgent, TaxParallelEnv

EVERYONE = "__all__"

Vector = NDArray[np.float32]


class _Played(NamedTuple):
    """The last step of the game before someone's turn."""

    seen: ByAgent
    terminated: bool
    truncated: bool
    infos: ByAgent


class Turns:
    """The protocol of RLlib's `MultiAgentEnv`, around the PettingZoo env `game`.

    An agent that has a mask observes a dict of "observations" and one flat "action_mask", and
    any other a plain vector. A reward comes with the agent's next observation, and sums the steps
    since its action. At the end of an episode all agents observe.
    """

    def __init__(self, env_id: str, **keywords: Any) -> None:
        game = TaxParallelEnv(env_id, **keywords)
        self.game = game
        self.possible_agents = list(game.possible_agents)
        self.agents = list(game.possible_agents)
        self.render_mode = game.render_mode
        self.action_spaces = game.action_spaces
        self.observation_spaces = {
            agent: _flat_space(space) for agent, space in game.observation_spaces.items()
        }
        self._ignored = {  # the game wants an action from everyone, even if it does not count
            agent: np.zeros(space.shape or (), int) for agent, space in game.action_spaces.items()
        }
        self._owed = dict.fromkeys(self.agents, 0.0)  # each agent's rewards since its last turn

    def reset(
        self, *, seed: int | None = None, options: dict[str, Any] | None = None
    ) -> tuple[ByAgent, ByAgent]:
        seen, infos = self.game.reset(seed, options)
        self._owed = dict.fromkeys(self.agents, 0.0)
        if not self._due():
            played = self._play({})
            seen, infos = played.seen, played.infos
        due = self._due()
        return {agent: _flat(seen[agent]) for agent in due}, {agent: infos[agent] for agent in due}

    def step(
        self, actions: Mapping[str, ArrayLike]
    ) -> tuple[ByAgent, ByAgent, ByAgent, ByAgent, ByAgent]:
        """Play until it is someone's turn again.

        Args:
            actions: An action for each agent that the last step or reset gave an observation.

        Returns:
            Dicts of the observations, rewards, terminations, truncations and infos, as RLlib reads
            them.
        """
        if self.game.agents and actions.keys() != set(self._due()):
            raise ValueError(
                f"it is the turn of {self._due()}, but the actions are for {list(actions)}"
            )
        played = self._play(actions)
        due = self._due() if self.game.agents else self.agents
        paid = {agent: self._owed[agent] for agent in due}
        self._owed |= dict.fromkeys(due, 0.0)
        return (
            {agent: _flat(played.seen[agent]) for agent in due},
            paid,
            {EVERYONE: played.terminated},
            {EVERYONE: played.truncated},
            {agent: played.infos[agent] for agent in due},
        )

    def render(self) -> str | NDArray[np.uint8] | None:
        """Draw the game.

        Returns:
            Text or an RGB picture, by the keyword `render_mode`, or None if that was not given.
        """
        return self.game.render()

    def _play(self, actions: Mapping[str, ArrayLike]) -> _Played:
        """Step until it is someone's turn. Nobody's comes while `planner=` announces its rates."""
        seen, rewards, terminated, truncated, infos = self.game.step({**self._ignored, **actions})
        for agent, reward in rewards.items():
            self._owed[agent] += reward
        if self.game.agents and not self._due():
            return self._play({})
        return _Played(seen, all(terminated.values()), all(truncated.values()), infos)

    def _due(self) -> list[str]:
        """The agents whose next action counts."""
        return [agent for agent in self.agents if self._acts(agent)]

    def _acts(self, agent: str) -> bool:
        batch = self.game._game
        return batch.planner_acts if agent == PLANNER else batch.workers_act


def _flat_space(space: spaces.Dict) -> spaces.Space:
    """The space of what `_flat` returns."""
    if "action_mask" not in space.spaces:
        return space["observation"]
    mask = spaces.Box(0, 1, (spaces.flatdim(space["action_mask"]),), np.float32)
    return spaces.Dict(observations=space["observation"], action_mask=mask)


def _flat(seen: Mapping[str, Vector]) -> Vector | dict[str, Vector]:
    """An agent's PettingZoo observation, in the form that RLlib's modules read."""
    if "action_mask" not in seen:
        return seen["observation"]
    mask = np.asarray(seen["action_mask"], np.float32).ravel()
    return {"observations": seen["observation"], "action_mask": mask}
