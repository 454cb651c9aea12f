"""A teacher opens a mask by how training is going, where a schedule opens it by the clock."""

import copy
from abc import ABC, abstractmethod
from collections.abc import Mapping
from functools import cached_property
from typing import Any, ClassVar

import numpy as np
from numpy.typing import ArrayLike, NDArray

from curricula import checks
from curricula.results import EpisodeTally, Results


class Teacher(ABC):
    """The base class of a curriculum that reacts. A subclass defines `teach`.

    The mask starts closed, and `teach` is called after each group of episodes. Episodes that end in
    the same step stay in one group.

    Args:
        n_episodes: The size of a group, summed over replicas.
    """

    kind: ClassVar[str] = "taught"
    n_episodes: int = 64

    def __init__(self, n_episodes: int = 64) -> None:
        self.n_episodes = checks.integer("n_episodes", n_episodes, low=1)

    @abstractmethod
    def teach(self, share: float, results: Mapping[str, float]) -> float:
        """Decide how far to open the mask, after a group of episodes.

        Args:
            share: The share that is open now.
            results: The group's mean "return", without the mask's penalty, and the mean of each
                number in the env's `info`.

        Returns:
            The share to open, from 0 to 1. It may be lower than before.
        """

    @cached_property
    def info(self) -> dict[str, Any]:
        """Whatever the teacher must remember, as plain data, which is saved with the training.

        Each training starts from the `info` that the teacher had when it was first used.
        """
        return {}

    def to_dict(self) -> dict[str, Any]:
        """Describe the teacher for JSON or YAML. Any but the gate is code, and raises a ValueError.

        Returns:
            A plain dict of its kind and settings.
        """
        raise ValueError(
            f"the teacher {type(self).__qualname__} is code, and configs, runs and studies hold "
            "only plain data: give it to baselines.CurriculumCallback, in a script of your own"
        )

    def _watched(self, rewards: ArrayLike, info: Mapping[str, Any]) -> Mapping[str, Any]:
        """The part of a step's `info` whose means `teach` needs."""
        return info

    def _has_seen_enough(self, results: Results) -> bool:
        """Whether the episodes so far make a whole group."""
        return results.n_episodes >= self.n_episodes


class Teaching:
    """One training under a teacher: the open share, the group so far, and the teacher's memory.

    The memory is kept here and lent to the teacher, so that one teacher can serve many envs.
    """

    def __init__(self, teacher: Teacher, n_envs: int) -> None:
        self.teacher, self.share = teacher, 0.0
        self._who = f"the teacher {type(teacher).__qualname__}"
        self._tally = EpisodeTally(n_envs)
        first_info = vars(teacher).setdefault("_first_info", copy.deepcopy(teacher.info))
        self._info = copy.deepcopy(first_info)

    def note_step(
        self, rewards: ArrayLike, info: Mapping[str, Any], which: NDArray[np.bool_]
    ) -> None:
        self._tally.note_step(rewards, self.teacher._watched(rewards, info), which)

    def end_episodes(self, which: NDArray[np.bool_], n_finished: int) -> None:
        """Add these replicas' episodes to the group, and ask the teacher if that completes it."""
        self._tally.end_episodes(which)
        results = self._tally.results()
        if not self.teacher._has_seen_enough(results):
            return
        self._tally.start_group()
        self._lend_info()
        share = self.teacher.teach(self.share, results)
        self.share = checks.returned(share, self._who, f"after {n_finished:,} episodes", high=1)
        self._info = self.teacher.info
        self._plain(self._info)  # so that an error comes now, and not with the first save

    def abandon_episodes(self) -> None:
        self._tally.abandon_episodes()

    def state_dict(self) -> dict[str, Any]:
        return {"share": self.share, "info": self._plain(self._info), **self._tally.state_dict()}

    def load_state_dict(self, state: Mapping[str, Any]) -> None:
        self.share = checks.number("share", state["share"], 0, 1)
        self._info = copy.deepcopy(state["info"])
        self._tally.load_state_dict(state)
        self._lend_info()

    def _lend_info(self) -> None:
        vars(self.teacher)["info"] = self._info  # which a frozen dataclass allows too

    def _plain(self, value: object) -> object:
        """A copy that JSON can store and give back."""
        if isinstance(value, np.ndarray | np.generic):
            value = value.tolist()
        if isinstance(value, list | tuple):
            return [self._plain(each) for each in value]
        if isinstance(value, dict) and all(isinstance(key, str) for key in value):
            return {key: self._plain(each) for key, each in value.items()}
        if isinstance(value, int | float | str | None):
            return value
        raise TypeError(
            f"{self._who} keeps {value!r:.80} in its info, which could not be saved: keep only "
            "numbers, text, lists, and dicts whose keys are text"
        )
