"""The labor economy in plain Python, written from its description and sharing no code with it."""

import math
from dataclasses import dataclass


@dataclass
class Labor:
    bracket_cutoffs: tuple = (0, 9.7, 39.475, 84.2, 160.725, 204.1, 510.3)
    max_hours: float = 100
    labor_cost: float = 0.0005
    labor_exponent: float = 3.5
    welfare: str = "equality_productivity"

    def brackets(self):
        return zip(self.bracket_cutoffs, [*self.bracket_cutoffs[1:], math.inf], strict=True)

    def tax(self, income, rates):
        parts = [max(0, min(income, top) - bottom) for bottom, top in self.brackets()]
        return sum(rate * part for rate, part in zip(rates, parts, strict=True))

    def payoff(self, skill, hours, rates):
        """Utility before the rebate."""
        effort = self.labor_cost * hours**self.labor_exponent
        return skill * hours - self.tax(skill * hours, rates) - effort

    def best_hours(self, skill, rates):
        if skill == 0:
            return 0.0
        options = [0.0]
        for (bottom, top), rate in zip(self.brackets(), rates, strict=True):
            wage = skill * (1 - rate) / (self.labor_cost * self.labor_exponent)
            wanted = wage ** (1 / (self.labor_exponent - 1))
            options.append(min(max(wanted, bottom / skill), top / skill, self.max_hours))
        best = max(self.payoff(skill, hours, rates) for hours in options)
        return min(h for h in options if self.payoff(skill, h, rates) >= best * (1 - 1e-13))

    def play(self, skills, rates):
        n = len(skills)
        hours = [self.best_hours(skill, rates) for skill in skills]
        income = [skill * h for skill, h in zip(skills, hours, strict=True)]
        tax = [self.tax(z, rates) for z in income]
        coin = [z - t + sum(tax) / n for z, t in zip(income, tax, strict=True)]
        utility = [
            self.payoff(w, h, rates) + sum(tax) / n for w, h in zip(skills, hours, strict=True)
        ]
        gini = (
            sum(abs(a - b) for a in coin for b in coin) / (2 * n * sum(coin)) if any(income) else 0
        )
        equality = 1 - gini * n / (n - 1)
        if self.welfare == "equality_productivity":
            welfare = equality * sum(coin) / n
        else:
            untaxed = [skill * self.best_hours(skill, [0] * len(rates)) for skill in skills]
            basis = untaxed if self.welfare == "fixed_weight_utility" else income
            weights = [1 / max(z, 1) for z in basis]
            welfare = sum(g * u for g, u in zip(weights, utility, strict=True)) / sum(weights)
        workers = {"hours": hours, "income": income, "tax": tax, "coin": coin, "utility": utility}
        return workers, {"welfare": welfare, "equality": equality, "productivity": sum(coin)}
