"""A planner who sets one rate on all income, by the period."""

from econ_env.planners import Planner


class RatePath(Planner):
    def __init__(self, rates):
        self.rates = rates

    def reset(self, economy):
        super().reset(economy)
        self._left = iter(self.rates)

    def act(self, incomes):
        return [next(self._left)] * self.config.n_brackets
