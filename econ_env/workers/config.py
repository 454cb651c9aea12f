"""The keyword `workers`, and those that the `Learning` ids add to their economy's."""

import math
import os
from collections.abc import Mapping
from typing import Annotated, Any, ClassVar, cast

from pydantic import Field, PlainValidator, field_validator

from econ_env.core.validation import Keywords
from econ_env.learning.settings import LearningSettings
from econ_env.planners import Policy

SCRIPTED = "scripted"


def _given(value: Any) -> Any:
    if isinstance(value, str | os.PathLike) or callable(value) or hasattr(value, "chances"):
        return value
    raise ValueError(
        'must be "scripted", "trained", a policy or its file, a folder with workers.npz, or a '
        f"function of observations and masks, got {value!r:.80}"
    )


GivenWorkers = Annotated[Any, PlainValidator(_given)]


def _start(value: Any) -> Any:
    if value is None or (isinstance(value, str | os.PathLike | Policy) and value != SCRIPTED):
        return value
    raise ValueError(
        'must be None, "trained", a policy or its file, or a folder with workers.npz, got '
        f"{value!r:.80}. Workers who follow a script or a function play the ids without Learning"
    )


class LearningConfig(Keywords):
    defaults: ClassVar[Mapping[str, Any]]  # of `learning`
    decisions_to_settle: ClassVar[float] = 0  # in fewer, a new tax may not have begun to tell
    relief: ClassVar[str | None] = None  # shipped workers, who take over from any that give up

    workers: Annotated[Any, PlainValidator(_start)] = None
    """Where the workers start: `None` for nothing, a `Policy` or its file, or a run folder. The
    world also takes the name of shipped workers, such as `"trained"`."""
    workers_learn: bool = True
    """`False` freezes them."""
    learning: dict[str, Any] = Field(default_factory=dict)
    """The settings by which they learn, where they differ from their file's or the defaults."""

    @field_validator("learning", mode="before")
    @classmethod
    def _check_settings(cls, given: Any) -> Any:
        if isinstance(given, Mapping):
            LearningSettings.parse({**cls.defaults, **given})
        return {} if given is None else given

    def settings(self, n_envs: int, start: Policy | None = None) -> LearningSettings:
        """The defaults, then the settings that `start` ended with, and then the `learning` keyword.

        For workers who have learned before, each default schedule is at its end. Few workers play
        for longer between updates, so that a minibatch is as large for one replica as for many.
        """
        fitted = dict(self.defaults)
        if self.workers is not None:
            fitted |= LearningSettings.parse(fitted).pace_at(math.inf)._asdict()
        usual = LearningSettings.parse(fitted := fitted | dict((start and start.learning) or {}))
        n_agents = n_envs * cast(Any, self).n_workers
        fitted["n_steps"] = usual.n_steps * max(1, usual.batch_size // (usual.n_steps * n_agents))
        return LearningSettings.parse(fitted | self.learning)
