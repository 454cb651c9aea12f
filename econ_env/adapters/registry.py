"""The environment ids, and the economy behind each."""

import re
from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from typing import Any, NamedTuple, Protocol

import gymnasium as gym
import numpy as np
from numpy.typing import NDArray

from curricula import Gate, checks
from econ_env.adapters import aliases, pickled_calls
from econ_env.base import render as plain_render
from econ_env.base.config import EconomyConfig
from econ_env.base.economy import Economy, Scene
from econ_env.base.game import Game
from econ_env.base.instruments import MAX_INSTRUMENTS
from econ_env.core import entry_points, user_code
from econ_env.economics import objectives
from econ_env.economics.brackets import Floats
from econ_env.workers.config import LearningConfig
from econ_env.workers.learning import LearningWorkers

Replay = Callable[[Floats], Iterator[tuple[int, Any]]]

GOVERNMENT_INFO = ("rates", "tax_cap", "n_clipped", "mask_penalty")
_LEARNING = "Learning"


class Renderer(Protocol):
    """Draws an economy. A module with these two functions will do."""

    def ansi(self, scene: Scene) -> str: ...

    def rgb_array(self, scene: Scene) -> NDArray[np.uint8]: ...


class Family(NamedTuple):
    """The parts of one economy, as `register_economy` describes them."""

    economy: type[Economy]
    config: type[EconomyConfig]
    references: Callable[[Any], Mapping[str, Any]] | None = None
    incidence: Callable[[Floats, Replay], dict[str, Any]] | None = None
    render: Renderer = plain_render
    # Only the built-in economies have the rest.
    recording: type[Any] | None = None  # a `Recording`, to log more than `info` holds
    objectives: Sequence[str] = ()  # the welfare functions under which tables show every planner
    audit: Callable[..., Any] | None = None  # of a planner's welfare, with workers who think ahead
    game: type[Game] | None = None  # the economy with its workers played from outside
    learners: type[LearningWorkers] = LearningWorkers

    @property
    def is_users(self) -> bool:
        """Whether it comes from a plug-in."""
        modules = (self.economy.__module__, self.config.__module__)
        return not all(module.startswith("econ_env.") for module in modules)


class EnvId(NamedTuple):
    """A registered id or an alias of one, with its economy and its kind of action."""

    name: str
    family: Family
    continuous: bool
    base: str  # the registered id that this is, or is an alias of
    defaults: Mapping[str, Any] = {}  # an alias's keywords

    def __reduce__(self) -> pickled_calls.Call:
        """Pickle the id by its name, since its parts may be modules, which cannot be pickled."""
        return _alias, (self.name, _SelfRegisteringId(self.base), dict(self.defaults))

    def configure(self, keywords: Mapping[str, Any] | None) -> Any:
        """The validated keywords, as an instance of the family's config."""
        config = self.family.config.parse({**self.defaults, **(keywords or {})})
        if isinstance(config.tax_annealing_schedule, Gate):
            config.tax_annealing_schedule.metric_among(self.info_keys)
        return config

    @property
    def info_keys(self) -> tuple[str, ...]:
        """The keys of a step's `info`."""
        return (*GOVERNMENT_INFO, *self.family.economy.reported)

    def game(self) -> type[Game]:
        """The economy's game. Raises if its workers cannot be played from outside."""
        if self.family.game is None:
            raise ValueError(
                f"the workers of {self.name} follow its rule, and cannot be played or trained: "
                "use TaxEconomy-v0 or GatherTradeBuild-v0"
            )
        return self.family.game

    @property
    def has_exact_workers(self) -> bool:
        """Whether learned workers can be compared with ones who play their best response."""
        return self.family.game is not None and self.family.game.exact

    @property
    def learns(self) -> bool:
        """Whether its workers learn inside `step`."""
        return issubclass(self.family.config, LearningConfig)

    def without_learning(self, keywords: Mapping[str, Any] | None) -> tuple[str, dict[str, Any]]:
        """The id and keywords of the same economy, with its exact or scripted workers."""
        given = {**self.defaults, **(keywords or {})}
        if self.family.game is None:
            return self.name, given
        plain = self._plain if self.learns else ENV_IDS[self.base]
        own_fields = self.family.config.model_fields
        own_defaults = {
            name: own_fields[name].default
            for name, field in plain.family.config.model_fields.items()
            if own_fields[name].default != field.default
        }
        kept = {
            name: value
            for name, value in (own_defaults | given).items()
            if name not in LearningConfig.model_fields
        }
        return plain.name, kept

    @property
    def _plain(self) -> "EnvId":
        """The id whose keywords this one extends with those of learning."""
        return next(
            other
            for other in ENV_IDS.values()
            if issubclass(self.family.config, other.family.config)
            and other.continuous == self.continuous
        )

    def with_learning(self, keywords: Mapping[str, Any] | None) -> tuple[str, dict[str, Any]]:
        """The id and keywords with which the workers that these name would go on learning."""
        name = _LEARNING + self.base
        given = {**self.defaults, **(keywords or {})}
        if name not in ENV_IDS or "workers" not in given:
            use = name if name in ENV_IDS else "a Learning id"
            raise ValueError(f"the workers of {self.name} do not learn: for adapt_steps, use {use}")
        return name, given

    @property
    def twin(self) -> str:
        """The id of the same economy with the other kind of action, or the nearest to it."""
        for other in ENV_IDS.values():
            if other.family is self.family and other.continuous != self.continuous:
                return other.name
        return "TaxEconomyContinuous-v0"


ENV_IDS: dict[str, EnvId] = {}
_INHERITED: set[str] = set()  # those of the ids that came from another process


def register_economy(
    env_id: str, economy: type[Economy], config: type[EconomyConfig], **parts: Any
) -> None:
    """Add an economy of your own to the Gymnasium ids, with discrete and with continuous actions.

    The optional `parts` are these:

    - `references(config)` returns more rows for the ladder: planners or lists of rates, by name.
    - `incidence(rates, replay)` returns the "figures" and "charts" that a report shows for a
      planner who chose these rates. `replay(rates)` plays the episodes again under any rates. It
      yields the number of periods played and the economy, from 0 to the horizon, batch by batch.
      The figures are numbers by name. Each chart, also by name, is a dict of "title", "x", "y",
      "x_label" and "y_label".
    - `render` has functions `ansi(scene)` and `rgb_array(scene)`, as a module may. A scene has the
      `config`, `snapshot`, `rates`, `tax_cap` and `caption`.

    Args:
        env_id: An id such as "Mine-v0", which also registers "MineContinuous-v0".
        economy: A subclass of `NumpyEconomy`.
        config: A subclass of `EconomyConfig`.
        **parts: Any of `references`, `incidence` and `render`.
    """
    for name in parts:
        checks.one_of("part of an economy", name, Family._fields)
    family = Family(economy, config, **parts)
    if env_id not in ENV_IDS or ENV_IDS[env_id].family != family:  # an entry point may repeat it
        _register(env_id, family)


def _register(env_id: str, family: Family) -> list[str]:
    """Give a family its ids, here and in Gymnasium, and return them."""
    match = re.fullmatch(r"([\w.-]+)(-v\d+)", str(env_id))
    if match is None:
        raise ValueError(f'an env id ends in its version, as "Mine-v0" does, got {env_id!r}')
    _check_parts(env_id, family)
    stem, version = match.groups()
    names = [env_id] if family.config.one_rate else [env_id, f"{stem}Continuous{version}"]
    for name in names:
        if name in gym.registry and name not in _INHERITED:
            raise ValueError(f"the env id {name!r} is taken: choose another name or version")
    for name in names:
        _INHERITED.discard(name)
        gym.registry.pop(name, None)
        ENV_IDS[name] = EnvId(name, family, continuous=name != env_id, base=name)
        gym.register(  # with no step limit: each env owns its horizon
            name,
            entry_point=aliases.ENTRY_POINT,
            vector_entry_point="econ_env.adapters.vector:TaxVectorEnv",
            nondeterministic=ENV_IDS[name].learns,  # a seed does not undo what workers learned
            kwargs={"env_id": _SelfRegisteringId(name)},
        )
    return names


def _check_parts(env_id: str, family: Family) -> None:
    """Refuse classes that could not be played as an economy."""
    for part, base, name in (
        (family.economy, Economy, "NumpyEconomy"),
        (family.config, EconomyConfig, "EconomyConfig"),
    ):
        if not (isinstance(part, type) and issubclass(part, base)):
            raise TypeError(f"{env_id} needs a subclass of econ_env.{name}, got {part!r:.80}")
    missing = sorted(family.economy.__abstractmethods__)
    if missing:
        raise TypeError(f"{env_id}: {family.economy.__name__} must define {missing[0]}()")
    for name in family.economy.reported:
        if name in ("reward", *GOVERNMENT_INFO):
            raise ValueError(f"{env_id} cannot report {name!r}, since every env has that already")


def check_instruments(config: EconomyConfig, taken: Sequence[str]) -> None:
    """Refuse instruments that an action could not hold, or whose names are `taken`."""
    who = f"{type(config).__name__}.instruments"
    names = user_code.call(who, lambda: [each.name for each in config.instruments])
    if not 1 <= len(names) <= MAX_INSTRUMENTS:
        raise ValueError(f"{who} must list 1 to {MAX_INSTRUMENTS} instruments, got {len(names)}")
    for name, count in Counter([*names, *taken, "tax_cap", "time_left"]).items():
        if count > 1:
            raise ValueError(f"{who}: the name {name!r} would be in the observation twice")


def find(env_id: str) -> EnvId:
    """Look up an id or an alias of one, with or without the "econ_env:" prefix."""
    name = str(env_id).removeprefix("econ_env:")
    if name not in gym.registry:
        entry_points.retry_failed()
    if name in ENV_IDS:
        return ENV_IDS[name]
    target = aliases.resolve(name)
    if target is not None:
        return _alias(name, target.env_id, target.keywords)
    message = user_code.with_plugin_hint(checks.unknown("env id", name, ENV_IDS))
    if pickled_calls.failures:
        causes = "; ".join(sorted(pickled_calls.failures))
        message = f"some of your code could not reach this process ({causes}), and so: {message}"
    raise ValueError(message)


def _alias(name: str, other: str, keywords: Mapping[str, Any]) -> EnvId:
    """The id `other` under a new name, with more default keywords."""
    found = find(other)
    return found._replace(name=name, defaults={**found.defaults, **keywords})


def registering_calls(names: Iterable[str]) -> list[pickled_calls.Call]:
    """The calls that give another process the ids in `names`, and every welfare function here."""
    calls: list[pickled_calls.Call] = []
    for name, function in objectives.registered_welfare().items():
        calls.append((objectives.inherit_welfare, (name, function)))
    for name in names:
        found = ENV_IDS.get(name)
        if found is not None and found.family.is_users:
            discrete_id = found.twin if found.continuous else found.name
            calls.append((_inherit_economy, (discrete_id, found.family)))
    return calls


def _inherit_economy(env_id: str, family: Family) -> None:
    """Take over another process's economy, unless this one registers that id itself."""
    if env_id not in ENV_IDS:
        _INHERITED.update(_register(env_id, family))


class _SelfRegisteringId(str):
    """An id that, once pickled, registers what it needs in the process that loads it."""

    def __deepcopy__(self, _: object) -> "_SelfRegisteringId":
        return self

    def __reduce__(self) -> pickled_calls.Call:
        return _arrived, (str(self), pickled_calls.pack(registering_calls([self])))


def _arrived(name: str, packed: list[bytes]) -> str:
    """Unpickle a `_SelfRegisteringId`."""
    pickled_calls.unpack(packed)
    return _SelfRegisteringId(name)
