"""What an evaluation found."""

import math
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np

from econ_env.adapters import registry
from econ_env.base.economy import MEASURES
from econ_env.core import user_code
from econ_env.economics.brackets import Floats
from econ_env.evaluation.adaptation import Adapted
from econ_env.evaluation.intervals import Interval
from econ_env.planners import Policy


class Audited(NamedTuple):
    """The scored episodes again, with each worker keeping the habit that serves it best."""

    welfare: Floats  # (episodes,)
    returns: Floats
    gains: Floats  # in utility, (episodes, workers)
    habits: Sequence[str | None]  # each worker's, in words

    @property
    def largest_gain(self) -> float:
        """Among the workers who took up a habit."""
        pairs = zip(self.gains.mean(axis=0).tolist(), self.habits, strict=True)
        return max([0.0, *(gain for gain, habit in pairs if habit)])


def _figure(name: str) -> Any:
    """A figure of `incidence`, which is None in an economy that does not have it."""
    return property(lambda self: self.incidence.get("reform", {}).get(name))


@dataclass(frozen=True, eq=False)
class Evaluation:
    """How a planner did, as `evaluate` returns it.

    `welfare`, `equality`, `productivity` and `product` are means over periods, or final values
    where coin carries over. They are None in an economy that does not report them, and so are
    the figures from `revenue` on.

    Attributes:
        score: The planner's gain over no tax, as a share of the optimum's gain. It is None where no
            optimum is known or taxing gains nothing. Whoever plays the workers, it is measured
            against exact best responses.
        score_interval: The score's 95% interval, over episodes.
        mean_return: The mean of `returns`.
        return_interval: Its 95% interval, over episodes.
        welfare: The value of the planner's objective.
        equality: How equal incomes are after tax and rebate. It is 1 when all have the same.
        productivity: The economy's output.
        product: Equality times productivity.
        returns: Each episode's sum of rewards, without the mask's penalty. The savings economy
            discounts it.
        rates: The rates that were set, of shape (episodes, periods, instruments).
        by_episode: Each episode's value of all that the economy reports, and "workers_return" where
            the workers are not the economy's own.
        adapted: The outcome of the workers' adaptation, or None if there was none.
        tax_cap: The cap that a model played under, or None if the mask was open.
        revenue: The tax collected per worker, less subsidies, before any rebate.
        mechanical_revenue: The change in `revenue` from the status quo's, if nobody changed their
            income.
        behavioral_revenue: The rest of the change in `revenue`.
        deadweight_loss: What a worker loses by the reform before any rebate, less what the state
            gains.
        employment: The share of workers who earn anything.
        gini: The Gini index after tax and rebate.
        top_1_share: The richest 1%'s share after tax and rebate.
        top_10_share: The richest 10%'s share after tax and rebate.
        pretax_gini: The Gini index before tax.
        pretax_top_1_share: The richest 1%'s share before tax.
        pretax_top_10_share: The richest 10%'s share before tax.
    """

    score: float | None
    score_interval: Interval | None
    mean_return: float
    return_interval: Interval | None
    welfare: Any
    equality: Any
    productivity: Any
    product: Any
    returns: Floats = field(repr=False)  # (episodes,)
    rates: Floats = field(repr=False)  # (episodes, periods, instruments)
    by_episode: Mapping[str, Floats] = field(default_factory=dict, repr=False)
    adapted: Adapted | None = field(default=None, repr=False)
    tax_cap: float | None = None
    _episodes: Any = field(default=None, repr=False)
    _run_audit: Callable[[], Audited | None] | None = field(default=None, repr=False)

    revenue = _figure("revenue")
    mechanical_revenue = _figure("mechanical_revenue")
    behavioral_revenue = _figure("behavioral_revenue")
    deadweight_loss = _figure("deadweight_loss")
    employment = _figure("employment")
    gini = _figure("gini")
    top_1_share = _figure("top_1_share")
    top_10_share = _figure("top_10_share")
    pretax_gini = _figure("pretax_gini")
    pretax_top_1_share = _figure("pretax_top_1_share")
    pretax_top_10_share = _figure("pretax_top_10_share")

    @property
    def workers(self) -> Policy | None:
        """The workers after adaptation, if there was any."""
        return self.adapted and self.adapted.workers

    @property
    def settled(self) -> bool | None:
        """Whether they had settled under the planner by then."""
        return self.adapted and self.adapted.settled

    @property
    def workers_regret(self) -> float | None:
        """What workers who are not exact lose by that, as a share of mean untaxed income."""
        regrets = self.by_episode.get("workers_regret")
        return None if regrets is None else float(regrets.mean())

    @property
    def deciles(self) -> dict[str, list[float]] | None:
        """The shares of "winners" and "losers", and the mean "gains", in each tenth of income.

        Gains are in coin. All three are against the status quo, or else against no tax.
        """
        return self.incidence.get("deciles")

    @property
    def gain_shares(self) -> list[float | None] | None:
        """Each tenth's gain in `deciles`, as a share of the income that it had after tax."""
        return self.incidence.get("gain_shares")

    @property
    def gain(self) -> float | None:
        """The figure that tables lead with, in the economies that have one.

        Under a `status_quo` in the labor economy, it is the rise in `welfare` over that. In the
        savings economy it is the gain if foreseen, in percent of consumption.
        """
        if "headline" not in self.incidence:
            return None
        mean = float(self.merits().mean())
        return mean if math.isfinite(mean) else None

    def merits(self, brief: bool = False) -> Floats:
        """Give each episode's value of what planners are ranked by.

        Args:
            brief: Whether to leave out the world's audit, which takes seconds.

        Returns:
            Each episode's `gain` where the economy has one, or else its return. The return is the
            audited one where there is an audit.
        """
        if "headline" in self.incidence:
            return np.array(self.incidence["headline"]["by_episode"], dtype=float)
        if brief or self.audit is None:
            return self.returns
        return self.audit.returns

    def __getstate__(self) -> dict[str, Any]:
        """The episodes may hold functions that cannot be pickled, so only their results go."""
        worked_out = {"incidence": self.incidence, "audit": self.audit}
        return vars(self) | worked_out | {"_episodes": None, "_run_audit": None}

    @cached_property
    def audit(self) -> Audited | None:
        """The world's audit, which plays more episodes. Other economies have none."""
        return self._run_audit() if self._run_audit else None

    @property
    def audited_welfare(self) -> float | None:
        """`welfare` once workers build when it suits them best. It takes seconds to work out."""
        return self.audit and float(self.audit.welfare.mean())

    @cached_property
    def incidence(self) -> dict[str, Any]:
        """Plain data on who gains and loses, as reports show it. It plays the episodes again."""
        family = registry.find(self._episodes.env_id).family
        if family.incidence is None:
            own = [name for name in family.economy.reported if name not in MEASURES]
            return {"figures": {name: self.by_episode[name].mean().item() for name in own}}
        return user_code.call("incidence", family.incidence, self.rates, self._episodes.replay)
