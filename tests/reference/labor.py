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
    participation_cost: tuple = (0,)
    revenue_requirement: float = 0
    inequality_aversion: float = 1

    def brackets(self):
        return zip(self.bracket_cutoffs, [*self.bracket_cutoffs[1:], math.inf], strict=True)

    def tax(self, income, rates):
        parts = [max(0, min(income, top) - bottom) for bottom, top in self.brackets()]
        return sum(rate * part for rate, part in zip(rates, parts, strict=True))

    def payoff(self, skill, hours, rates, cost=0):
        """Utility before the rebate."""
        effort = self.labor_cost * hours**self.labor_exponent + (cost if hours > 0 else 0)
        return skill * hours - self.tax(skill * hours, rates) - effort

    def best_hours(self, skill, rates, cost=0):
        if skill == 0:
            return 0.0
        options = [0.0]
        for (bottom, top), rate in zip(self.brackets(), rates, strict=True):
            wage = skill * (1 - rate) / (self.labor_cost * self.labor_exponent)
            wanted = wage ** (1 / (self.labor_exponent - 1))
            options.append(min(max(wanted, bottom / skill), top / skill, self.max_hours))
        best = max(self.payoff(skill, hours, rates, cost) for hours in options)
        return min(h for h in options if self.payoff(skill, h, rates, cost) >= best * (1 - 1e-13))

    def play(self, skills, rates):
        n, costs = len(skills), self.participation_cost
        people = [(skill, costs[i % len(costs)]) for i, skill in enumerate(skills)]
        hours = [self.best_hours(skill, rates, cost) for skill, cost in people]
        income = [skill * h for skill, h in zip(skills, hours, strict=True)]
        tax = [self.tax(z, rates) for z in income]
        rebate = sum(tax) / n - self.revenue_requirement
        coin = [z - t + rebate for z, t in zip(income, tax, strict=True)]
        utility = [
            self.payoff(w, h, rates, q) + rebate for (w, q), h in zip(people, hours, strict=True)
        ]
        mean, gaps = sum(coin) / n, sum(abs(a - b) for a in coin for b in coin) / (2 * n * (n - 1))
        if self.welfare == "equality_productivity":
            welfare = mean - gaps
        else:
            untaxed = [w * self.best_hours(w, [0] * len(rates), q) for w, q in people]
            welfare = self.judge(utility, untaxed if "fixed" in self.welfare else income)
        workers = {"hours": hours, "income": income, "tax": tax, "coin": coin, "utility": utility}
        return workers, {
            "welfare": welfare,
            "equality": 1 - gaps / abs(mean) if mean else 1,
            "productivity": sum(coin),
            "employment": sum(h > 0 for h in hours) / n,
        }

    def equal_equivalent(self, utility):
        """Utility is worth a power of itself above 1, and lies on that curve's tangent below."""
        order = 1 - self.inequality_aversion

        def worth(u):
            if u < 1:
                return u - 1
            return (u**order - 1) / order if order else math.log(u)

        mean = sum(map(worth, utility)) / len(utility)
        if mean < 0:
            return 1 + mean
        return (1 + order * mean) ** (1 / order) if order else math.exp(mean)

    def judge(self, utility, income):
        if self.welfare == "rawlsian":
            return min(utility)
        if self.welfare == "isoelastic_utility":
            return self.equal_equivalent(utility)
        weights = [1 / max(z, 1) for z in income]
        return sum(g * u for g, u in zip(weights, utility, strict=True)) / sum(weights)
