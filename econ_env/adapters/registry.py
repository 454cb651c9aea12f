"""The environment ids, and the economy behind each."""

import re
from collections import Counter
from collections.abc import Callable, Iterator, Mapping, Sequence
from typing import Any, NamedTuple

import gymnasium as gym

from curricula import Gate, checks
from econ_env.adapters import aliases, pickled_calls
from econ_env.base import render as plain_render
from econ_env.base.config import EconomyConfig
from econ_env.base.economy import Economy
from econ_env.base.game import Game
from econ_env.base.instruments import MAX_INSTRUMENTS
from econ_env.core import user_code
from econ_env.economics import objectives
from econ_env.economics.brackets import Floats
from econ_env.workers.config import LearningConfig
from econ_env.workers.learning import LearningWorkers

Replay = Callable[[Floats], Iterator[tuple[int, Any]]]

GOVERNMENT_INFO = ("rates", "tax_cap", "n_clipped", "mask_penalty")
_LEARNING = "Learning"


class Family(NamedTuple):
    """The parts of one economy, as `register_economy` describes them."""

    economy: type[Economy]
    config: type[EconomyConfig]
    references: Callable[[Any], Mapping[str, Any]] | None = None
    incidence: Callable[[Floats, Replay], dict[str, Any]] | None = None
    render: Any = plain_render
    # Only the built-in economies have the rest.
    recording: Any = None  # a `Recording`, if there is more to log than `info` holds
    objectives: Sequence[str] = ()  # the welfare functions under which tables show every planner
    audit: Callable[..., Any] | None = None  # of a planner's welfare, with workers who think ahead
    game: type[Game] | None = None  # the economy with its workers played from outside
    learners: type[LearningWorkers] = LearningWorkers

    @property
    def is_users(self) -> bool:
        """Whether it comes from a plug-in."""
        return not all(k.__module__.startswith("econ_env.") for k in (self.economy, self.config))


class EnvId(NamedTuple):
    name: str
    family: Family
    continuous: bool
    base: str  # the registered id that this is, or is an alias of
    defaults: Mapping[str, Any] = {}  # an alias's keywords

    def __reduce__(self) -> tuple[Any, ...]:
        """A copy of an env shares the registered parts, which may be modules."""
        return _alias, (self.name, _SelfRegisteringId(self.base), dict(self.defaults))

    def configure(self, keywords: Mapping[str, Any] | None) -> Any:
        """The validated keywords, as an instance of the family's config."""
        config = self.family.config.parse({**self.defaults, **(keywords or {})})
        if isinstance(gate := config.tax_annealing_schedule, Gate):
            gate.metric_among(self.info_keys)
        return config

    @property
    def info_keys(self) -> tuple[str, ...]:
        return (*GOVERNMENT_INFO, *self.family.economy.reported)

    def game(self) -> type[Game]:
        """Raises where the workers cannot be played from outside."""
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
        ours, theirs = self.family.config.model_fields, plain.family.config.model_fields
        given = {k: ours[k].default for k in theirs if ours[k].default != theirs[k].default} | given
        return plain.name, {k: v for k, v in given.items() if k not in LearningConfig.model_fields}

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
        name, given = _LEARNING + self.base, {**self.defaults, **(keywords or {})}
        if name not in ENV_IDS or "workers" not in given:
            use = name if name in ENV_IDS else "a Learning id"
            raise ValueError(f"the workers of {self.name} do not learn: for adapt_steps, use {use}")
        return name, given

    @property
    def twin(self) -> str:
        """The id of the same economy with the other kind of action, or the nearest to it."""
        twins = (other for other in ENV_IDS.values() if other.family is self.family)
        others = (other.name for other in twins if other.continuous != self.continuous)
        return next(others, "TaxEconomyContinuous-v0")


ENV_IDS: dict[str, EnvId] = {}


class _SelfRegisteringId(str):
    """An id that, once pickled, registers what it needs in the process that loads it."""

    def __deepcopy__(self, _: Any) -> "_SelfRegisteringId":
        return self

    def __reduce__(self) -> tuple[Any, ...]:
        found, welfares = ENV_IDS.get(self), objectives._REGISTERED
        calls: list[pickled_calls.Call] = [(_keep_welfare, item) for item in welfares.items()]
        if found and found.family.is_users:
            first = next(each.name for each in ENV_IDS.values() if each.family is found.family)
            calls.append((_register, (first, found.family)))
        return _arrived, (str(self), pickled_calls.pack(calls))


def _arrived(name: str, packed: list[bytes]) -> str:
    pickled_calls.unpack(packed)
    return _SelfRegisteringId(name)


def _keep_welfare(name: str, function: objectives.WelfareFunction) -> None:
    objectives._REGISTERED.setdefault(name, function)


def register_economy(
    env_id: str, economy: type[Economy], config: type[EconomyConfig], **parts: Any
) -> None:
    """Add an economy under `env_id`, such as "Mine-v0", and under "MineContinuous-v0".

    `economy` is a subclass of `NumpyEconomy`, and `config` one of `EconomyConfig`. These `parts`
    are optional:

    - `references(config)` returns more rows for the ladder: planners or lists of rates, by name.
    - `incidence(rates, replay)` returns the "figures" and "charts" that a report shows for a
      planner who chose these rates. `replay(rates)` plays the episodes again under any rates, and
      yields the number of periods played and the economy, from 0 to the horizon, batch by batch.
    - `render` has functions `ansi(scene)` and `rgb_array(scene)`, as a module may.
    """
    for name in parts:
        checks.one_of("part of an economy", name, Family._fields)
    family = Family(economy, config, **parts)
    if env_id not in ENV_IDS or ENV_IDS[env_id].family != family:  # an entry point may repeat it
        _register(env_id, family)


def _register(env_id: str, family: Family) -> None:
    if not (found := re.fullmatch(r"([\w.-]+)(-v\d+)", str(env_id))):
        raise ValueError(f'an env id ends in its version, as "Mine-v0" does, got {env_id!r}')
    _check_parts(env_id, family)
    names = [env_id] if family.config.one_rate else [env_id, f"{found[1]}Continuous{found[2]}"]
    if taken := [name for name in names if name in gym.registry]:
        raise ValueError(f"the env id {taken[0]!r} is taken: choose another name or version")
    for name in names:
        ENV_IDS[name] = EnvId(name, family, continuous=name != env_id, base=name)
        gym.register(  # with no step limit: each env owns its horizon
            name,
            entry_point=aliases.ENTRY_POINT,
            vector_entry_point="econ_env.adapters.vector:TaxVectorEnv",
            nondeterministic=ENV_IDS[name].learns,  # a seed does not undo what workers learned
            kwargs={"env_id": _SelfRegisteringId(name)},
        )


def find(env_id: str) -> EnvId:
    """Look up an id or an alias of one, with or without the "econ_env:" prefix."""
    if (name := str(env_id).removeprefix("econ_env:")) in ENV_IDS:
        return ENV_IDS[name]
    if (alias := aliases.resolve(name)) is None:
        raise ValueError(user_code.with_plugin_hint(checks.unknown("env id", name, ENV_IDS)))
    return _alias(name, *alias)


def _alias(name: str, other: str, keywords: Mapping[str, Any]) -> EnvId:
    found = find(other)
    return found._replace(name=name, defaults={**found.defaults, **keywords})


def check_instruments(config: EconomyConfig, taken: Sequence[str]) -> None:
    """Refuse instruments that an action and an observation could not hold."""
    who = f"{type(config).__name__}.instruments"
    names = user_code.call(who, lambda: [each.name for each in config.instruments])
    if not 1 <= len(names) <= MAX_INSTRUMENTS:
        raise ValueError(f"{who} must list 1 to {MAX_INSTRUMENTS} instruments, got {len(names)}")
    counts = Counter([*names, *taken, "tax_cap", "time_left"])
    if repeated := [name for name, count in counts.items() if count > 1]:
        raise ValueError(f"{who}: the name {repeated[0]!r} would be in the observation twice")


def _check_parts(env_id: str, family: Family) -> None:
    for part, base, name in (
        (family.economy, Economy, "NumpyEconomy"),
        (family.config, EconomyConfig, "EconomyConfig"),
    ):
        if not (isinstance(part, type) and issubclass(part, base)):
            raise TypeError(f"{env_id} needs a subclass of econ_env.{name}, got {part!r:.80}")
    if missing := sorted(family.economy.__abstractmethods__):
        raise TypeError(f"{env_id}: {family.economy.__name__} must define {missing[0]}()")
    if taken := [name for name in family.economy.reported if name in ("reward", *GOVERNMENT_INFO)]:
        raise ValueError(f"{env_id} cannot report {taken[0]!r}, since every env has that already")
