"""The savings economy, written slowly and apart from the product's kernels."""

import numpy as np


class Savings:
    """It borrows only the grid, the skills' chain and the first state from an env."""

    def __init__(self, config, snapshot, transition):
        self.config, self.transition = config, transition
        self.skills, self.assets = snapshot["skill"], snapshot["assets"]
        self.mass, self.consumption = snapshot["mass"], snapshot["consumption"]

    def tax(self, income, rates):
        tops = [*self.config.bracket_cutoffs[1:], np.inf]
        brackets = zip(self.config.bracket_cutoffs, tops, rates, strict=False)
        return sum(rate * max(0, min(income, top) - bottom) for bottom, top, rate in brackets)

    def work(self, pay, rates):
        """Hours, tax and effort, at the best of every kink and every bracket's own optimum."""
        cost, x = self.config.labor_cost, self.config.labor_exponent
        most = self.config.max_hours or np.inf
        hours = [cutoff / pay for cutoff in self.config.bracket_cutoffs]
        hours += [((1 - rate) * pay / (cost * x)) ** (1 / (x - 1)) for rate in rates[:-1]]
        options = [(h, self.tax(h * pay, rates), cost * h**x) for h in np.minimum(hours, most)]
        return max(options, key=lambda each: each[0] * pay - each[1] - each[2])

    def market(self, capital, rates):
        """The interest rate before tax, output, a coin's payoff, and each skill's net income."""
        alpha, shares = self.config.capital_share, self.mass.sum(axis=1)

        def offered(wage):
            choices = np.array([self.work(wage * skill, rates) for skill in self.skills]).T
            return shares @ (self.skills * choices[0]), choices

        low, high = 1e-3, 1e3
        for _ in range(42):
            wage = (low * high) ** 0.5
            wanted = capital * ((1 - alpha) / wage) ** (1 / alpha)
            low, high = (wage, high) if offered(wage)[0] < wanted else (low, wage)
        (less, below), (more, above) = offered(low), offered(high)
        self.is_split = more - less > 1e-6
        hours, tax, effort = below + self.is_split * (wanted - less) / (more - less or 1) * (
            above - below
        )
        output = capital**alpha * wanted ** (1 - alpha)
        interest = alpha * output / capital - self.config.depreciation
        taken = rates[-1] * max(interest, 0)
        net = wage * self.skills * hours - tax - effort + shares @ tax + taken * capital
        return interest, output, 1 + interest - taken, net[:, None]

    def plan(self, later, net, payoff, next_payoff):
        """Consumption and savings, given the next period's consumption."""
        gamma, cash = self.config.risk_aversion, payoff * self.assets + net
        wanted = self.config.discount * next_payoff * self.transition @ later**-gamma
        needed = wanted ** (-1 / gamma) + self.assets
        savings = np.array([np.interp(*row, self.assets) for row in zip(cash, needed, strict=True)])
        return cash - savings, savings

    def moved(self, mass, savings):
        places = np.interp(savings, self.assets, np.arange(len(self.assets)))
        chances = (1 - np.abs(places[..., None] - np.arange(len(self.assets)))).clip(0)
        return self.transition.T @ np.einsum("si,sij->sj", mass, chances)

    def utility(self, mass, consumption):
        order = 1 - self.config.risk_aversion
        return (mass * (consumption**order / order if order else np.log(consumption))).sum()

    def step(self, rates):
        capital = (self.mass * self.assets).sum()
        interest, output, payoff, net = self.market(capital, rates)
        for _ in range(self.config.planning_steps):
            self.consumption, savings = self.plan(self.consumption, net, payoff, payoff)
        order, mean = 1 - self.config.risk_aversion, self.utility(self.mass, self.consumption)
        welfare = (order * mean) ** (1 / order) if order else np.exp(mean)
        self.mass = self.moved(self.mass, savings)
        held = self.mass.sum(axis=0)
        gaps = held @ np.abs(self.assets[:, None] - self.assets) @ held
        return {
            **{"welfare": welfare, "interest_rate": interest, "capital": capital, "output": output},
            "wealth_gini": gaps / (2 * held @ self.assets),
        }
