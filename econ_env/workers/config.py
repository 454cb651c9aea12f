"""The keywords that the `Learning` ids add to their economy's."""

import os
from collections.abc import Mapping
from typing import Annotated, Any, ClassVar, cast

from pydantic import Field, PlainValidator, field_validator

from econ_env.core.validation import Keywords
from econ_env.learning.settings import LearningSettings
from econ_env.planners import Policy


def _start(value: Any) -> Any:
    if value is None or (isinstance(value, str | os.PathLike | Policy) and value != "scripted"):
        return value
    raise ValueError(
        'must be None, "trained", a policy or its file, or a folder with workers.npz, got '
        f"{value!r:.80}. Workers who follow a script or a function play the ids without Learning"
    )


class LearningConfig(Keywords):
    defaults: ClassVar[Mapping[str, Any]]  # of `learning`

    workers: Annotated[Any, PlainValidator(_start)] = None
    """Where the workers start: `None` for nothing, a `Policy` or its file, or a run folder. The
    world also takes `"trained"` and `"builtin:workers-v1"`."""
    workers_learn: bool = True
    """`False` freezes them."""
    learning: dict[str, Any] = Field(default_factory=dict)
    """The settings by which they learn, where they differ from the defaults."""

    @field_validator("learning", mode="before")
    @classmethod
    def _check_settings(cls, given: Any) -> Any:
        if isinstance(given, Mapping):
            LearningSettings.parse({**cls.defaults, **given})
        return {} if given is None else given

    def settings(self, n_envs: int) -> LearningSettings:
        """The defaults, fitted to the workers, with the `learning` keyword on top.

        For workers who have learned before, each schedule is at its end. Few workers play for
        longer between updates, so that a minibatch is as large for one replica as for many.
        """
        usual, fitted = LearningSettings.parse(self.defaults), dict(self.defaults)
        if self.workers is not None:
            fitted |= usual.pace_at(float("inf"))._asdict()
        n_agents = n_envs * cast(Any, self).n_workers
        fitted["n_steps"] = usual.n_steps * max(1, usual.batch_size // (usual.n_steps * n_agents))
        return LearningSettings.parse(fitted | self.learning)
