"""The base of an economy that is written in plain numpy, as two functions of its state."""

from abc import abstractmethod
from collections.abc import Mapping, Sequence
from typing import Any, ClassVar

import numpy as np
from numpy.typing import ArrayLike, NDArray

from econ_env.base.economy import Economy, Flags, outcome_record
from econ_env.core import streams, user_code
from econ_env.economics.brackets import Floats

Values = Mapping[str, ArrayLike]
Shape = int | tuple[int, ...]


class Draws:
    """Random numbers for `n` replicas. Each has a stream of its own, which its seed decides."""

    def __init__(self, states: streams.Streams) -> None:
        self._states, self.n = states, len(states)

    def uniform(self, low: ArrayLike = 0.0, high: ArrayLike = 1.0, shape: Shape = ()) -> Floats:
        """An array of shape `(n, *shape)`."""
        each = np.empty(shape).shape
        draws = streams.uniforms(self._states, int(np.prod(each))).reshape(self.n, *each)
        return np.add(low, draws * np.subtract(high, low))

    def normal(self, mean: ArrayLike = 0.0, sd: ArrayLike = 1.0, shape: Shape = ()) -> Floats:
        """An array of shape `(n, *shape)`."""
        radius = np.sqrt(-2 * np.log1p(-self.uniform(shape=shape)))  # by Box and Muller
        return np.add(mean, np.multiply(sd, radius * np.cos(self.uniform(0, 2 * np.pi, shape))))


class NumpyEconomy(Economy):
    """The base class of an economy of your own, in plain numpy.

    Subclass it with `start` and `play`, and give the class to `register_economy`. The state is a
    dict of arrays, each with the replicas on its first axis. Keep in it everything that changes,
    and take all randomness from `draws`: then seeds and checkpoints work.

    Args:
        config: The env's keywords, which your methods read as `self.config`.
        n_envs: The number of replicas.
    """

    observed: ClassVar[Mapping[str, tuple[float, float]]] = {}
    """The entries of the state that the planner sees, each with its lowest and highest value."""
    reported: ClassVar[Sequence[str]] = ()
    """The figures of `play` that go into a step's `info`, and into tables."""

    def __init__(self, config: Any, n_envs: int) -> None:
        super().__init__(config, n_envs)
        self.streams = streams.unseeded(n_envs)
        self.outcome = np.zeros(n_envs, outcome_record(self.reported))
        first = self._call("start", Draws(streams.seeded(0, n_envs)))
        self.state = {
            name: np.zeros((n_envs, *np.shape(values)[1:])) for name, values in first.items()
        }
        if missing := [name for name in self.observed if name not in self.state]:
            raise ValueError(f"{self._name('start')} must return {missing[0]!r}, as it is observed")
        widths = [self.state[name][0].size for name in self.observed]
        self.summary_names = [
            name if self.state[name].ndim == 1 else f"{name}_{i}"
            for name, width in zip(self.observed, widths, strict=True)
            for i in range(width)
        ]
        ranges = np.reshape(list(self.observed.values()), (-1, 2))
        self.summary_range = tuple(np.repeat(ranges, widths, axis=0).T)

    @abstractmethod
    def start(self, draws: Draws) -> Values:
        """Begin some episodes.

        Args:
            draws: Random numbers for `draws.n` replicas, from `draws.uniform(low, high, shape)` and
                `draws.normal(mean, sd, shape)`.

        Returns:
            The first state, by name. Each entry has a row for each of those replicas.
        """

    @abstractmethod
    def play(self, state: dict[str, Floats], rates: Floats, draws: Draws) -> Values:
        """Play one period.

        Args:
            state: A copy of the state of the replicas that play.
            rates: What the planner set, of shape (replicas, instruments).
            draws: Random numbers for those replicas, as in `start`.

        Returns:
            A dict of "reward", each figure in `reported`, and the entries of the state that change.
        """

    @property
    def summary(self) -> NDArray[np.float32]:  # type: ignore[override]
        """The `observed` entries of the state, side by side, as the planner sees them."""
        columns = [self.state[name].reshape(self.n_envs, -1) for name in self.observed]
        return np.hstack([np.empty((self.n_envs, 0)), *columns], dtype=np.float32)

    def reset(self, which: Flags) -> None:
        if which.any():
            states = self.streams[which]
            self._store("start", self._call("start", Draws(states)), list(self.state), which)
            self.streams[which], self.outcome[which] = states, 0

    def play_period(self, rates: Floats, which: Flags) -> None:
        state, states = {k: v[which] for k, v in self.state.items()}, self.streams[which]
        returned = self._call("play", state, rates[which], Draws(states))
        self._store("play", {**state, **returned}, ["reward", *self.reported], which)
        self.streams[which] = states

    def snapshot(self, replica: int) -> dict[str, NDArray[Any]]:
        return {name: np.array(values[replica]) for name, values in self.state.items()}

    def arrays(self) -> dict[str, NDArray[Any]]:
        state = {f"state.{name}": values for name, values in self.state.items()}
        return state | {"streams": self.streams, "outcome": self.outcome}

    def _name(self, method: str) -> str:
        return f"{type(self).__name__}.{method}"

    def _call(self, method: str, *arguments: Any) -> Values:
        returned = user_code.call(self._name(method), getattr(self, method), *arguments)
        if not isinstance(returned, Mapping):
            raise ValueError(f"{self._name(method)} must return a dict, got {returned!r:.80}")
        return returned

    def _store(self, method: str, values: Values, needed: Sequence[str], which: Flags) -> None:
        """Keep what `method` returned, if all of it fits."""
        figures = {name: self.outcome[name] for name in ("reward", *self.reported)}
        if missing := [name for name in needed if name not in values]:
            raise ValueError(f"{self._name(method)} must return {missing[0]!r}")
        writes = []
        for name, value in values.items():
            targets = [home[name] for home in (self.state, figures) if name in home]
            if not targets:
                raise ValueError(
                    f"{self._name(method)} returned {name!r}, which is not in the state that "
                    "`start` returns, and is not listed in `reported`"
                )
            writes += [
                (target, self._checked(method, name, value, target[which].shape))
                for target in targets
            ]
        for target, array in writes:
            target[which] = array

    def _checked(self, method: str, name: str, value: Any, shape: tuple[int, ...]) -> Floats:
        who = f"{self._name(method)}, for {name!r},"
        array = user_code.checked(who, value, shape, f"where {shape} is needed, replicas first")
        low, high = self.observed.get(name, (-np.inf, np.inf))
        if len(beyond := array[(array < low) | (array > high)]):
            raise ValueError(
                f"{who} returned {beyond[0]:g}, outside its `observed` range of {low:g} to {high:g}"
            )
        return array
