"""An economy of your own: a carbon tax, whose best rate is known on paper.

    econ-env --plugin examples/own_economy.py train ppo --out runs/carbon --set env_id=CarbonTax-v0

Left alone, firms emit one tonne a period. Cutting a share `a` of it costs them `c * a**2 / 2`, so
under a tax of `t` a tonne they cut `a = t / c`. Each tonne does a damage `d`, which differs from
one episode to the next. Society gains `d * a - c * a**2 / 2`, and that is largest at `t = d`: the
tax of Pigou (1920).
"""

import numpy as np
from pydantic import Field

import econ_env


class CarbonConfig(econ_env.EconomyConfig):
    """The keywords of `gym.make`, beside those that every id takes, such as `n_periods`."""

    abatement_cost: float = Field(1.0, ge=1)
    """What the last tonne costs to cut."""
    max_damage: float = Field(0.8, ge=0.1, le=1)
    """Each episode draws the damage of a tonne, from 0.1 up to this."""

    @property
    def instruments(self):
        return [econ_env.Instrument("carbon_tax", low=0, high=1, step=0.05)]


class CarbonEconomy(econ_env.NumpyEconomy):
    """Every array has one row for each replica."""

    observed = {"damage": (0, 1), "emissions": (0, 1)}  # noqa: RUF012
    reported = ("emissions", "revenue")

    def start(self, draws):
        return {"damage": draws.uniform(0.1, self.config.max_damage), "emissions": np.ones(draws.n)}

    def play(self, state, rates, draws):
        tax, cost = rates[:, 0], self.config.abatement_cost
        cut = tax / cost
        return {
            "reward": state["damage"] * cut - cost * cut**2 / 2,  # 0 with no tax
            "emissions": 1 - cut,
            "revenue": tax * (1 - cut),
        }

    def best_rates(self):
        """Optional. With it, every planner gets a score: 0 with no tax, and 1 at these rates."""
        return self.state["damage"][:, None]


def references(config):
    """Optional: more rows for the ladder."""
    return {"Half the worst damage": [config.max_damage / 2]}


econ_env.register_economy("CarbonTax-v0", CarbonEconomy, CarbonConfig, references=references)

if __name__ == "__main__":
    result = econ_env.evaluate([0.45], "CarbonTax-v0")
    print(f"a tax of 0.45 a tonne scores {result.score:.3f}")
