"""Gather-Trade-Build in slow, plain Python, written from the rules and sharing no code.

Chance is an input here: `tick` is told the move order, who gets a bonus and what restocks.
"""

from dataclasses import dataclass, field
from itertools import pairwise

CUTOFFS = (0, 9.7, 39.475, 84.2, 160.725, 204.1, 510.3)
STEPS = {46: (0, -1), 47: (0, 1), 48: (-1, 0), 49: (1, 0)}
ORDERS = dict(
    enumerate(
        [(good, side, p) for good in "SW" for side in ("bid", "ask") for p in range(11)], start=2
    )
)


@dataclass
class Worker:
    position: tuple
    payment: float
    coin: float  # outside escrow, as the goods are
    coin_at_rebate: float
    goods: dict = field(default_factory=lambda: {"W": 0, "S": 0})
    labor: float = 0.0


@dataclass(eq=False)
class Order:
    worker: int
    good: str
    side: str
    price: int
    tick: int


class World:
    def __init__(self, layout, start_positions, build_payments, starting_coin, period_length):
        self.ground = {(r, c): s for r, row in enumerate(layout) for c, s in enumerate(row)}
        self.stocked = {cell for cell, symbol in self.ground.items() if symbol in "WS"}
        self.workers = [
            Worker(tuple(start), payment, starting_coin, starting_coin)
            for start, payment in zip(start_positions, build_payments, strict=True)
        ]
        self.houses, self.orders = {}, []
        self.period_length, self.now, self.n_trades = period_length, 0, 0

    def own_orders(self, i, side=None, good=None):
        return [
            order
            for order in self.orders
            if order.worker == i and side in (None, order.side) and good in (None, order.good)
        ]

    def coin(self, i):
        return self.workers[i].coin + sum(bid.price for bid in self.own_orders(i, "bid"))

    def held(self, i, good):
        return self.workers[i].goods[good] + len(self.own_orders(i, "ask", good))

    def utility(self, i):
        return (self.coin(i) ** 0.77 - 1) / 0.77 - 0.21 * self.workers[i].labor

    def equality_productivity(self):
        coins = [self.coin(i) for i in range(len(self.workers))]
        n, total = len(coins), sum(coins)
        gini = sum(abs(a - b) for a in coins for b in coins) / (2 * n * total) if total else 0
        return (1 - gini * n / (n - 1)) * total / n

    def inverse_income_utility(self):
        weights = [1 / max(self.coin(i), 1) for i in range(len(self.workers))]
        return sum(w * self.utility(i) for i, w in enumerate(weights)) / sum(weights)

    def allows(self, i, action):
        worker = self.workers[i]
        if action == 1:
            is_plot = self.ground[worker.position] == "." and worker.position not in self.houses
            return is_plot and min(worker.goods.values()) >= 1
        if action in ORDERS:
            good, side, price = ORDERS[action]
            affordable = worker.coin >= price if side == "bid" else worker.goods[good] >= 1
            return affordable and len(self.own_orders(i, good=good)) < 5
        if action in STEPS:
            cell = self.target(i, action)
            is_free = all(other.position != cell for other in self.workers)
            return is_free and self.ground.get(cell, "@") != "@" and self.houses.get(cell, i) == i
        return True

    def target(self, i, action):
        return tuple(a + b for a, b in zip(self.workers[i].position, STEPS[action], strict=True))

    def tick(self, actions, rates, move_order, lucky, restocked):
        actions = [action if self.allows(i, action) else 0 for i, action in enumerate(actions)]
        for i, action in enumerate(actions):
            if action == 1:
                self.build(i)
        for i, action in enumerate(actions):
            if action in ORDERS:
                self.place(i, *ORDERS[action])
        for good in "SW":
            while pair := self.best_pair(good):
                self.trade(*pair)
        self.expire()
        for i in move_order:
            self.move_and_gather(i, actions[i], i in lucky)
        self.now += 1
        if self.now % self.period_length == 0:
            self.tax(rates)
        self.stocked |= {cell for cell in restocked if self.ground[cell] in "WS"}

    def build(self, i):
        worker = self.workers[i]
        worker.goods = {good: n - 1 for good, n in worker.goods.items()}
        worker.coin += worker.payment
        worker.labor += 10
        self.houses[worker.position] = i

    def place(self, i, good, side, price):
        worker = self.workers[i]
        worker.labor += 0.25
        if side == "bid":
            worker.coin -= price
        else:
            worker.goods[good] -= 1
        self.orders.append(Order(i, good, side, price, self.now))

    def best_pair(self, good):
        book = [order for order in self.orders if order.good == good]
        pairs = [
            (bid, ask)
            for bid in book
            for ask in book
            if (bid.side, ask.side) == ("bid", "ask")
            and bid.worker != ask.worker
            and bid.price >= ask.price
        ]

        def priority(pair):
            bid, ask = pair
            return -bid.price, bid.tick, bid.worker, ask.price, ask.tick, ask.worker

        return min(pairs, key=priority, default=None)

    def trade(self, bid, ask):
        price = bid.price if bid.tick < ask.tick else ask.price
        self.workers[bid.worker].coin += bid.price - price
        self.workers[bid.worker].goods[bid.good] += 1
        self.workers[ask.worker].coin += price
        self.orders.remove(bid)
        self.orders.remove(ask)
        self.n_trades += 1

    def expire(self):
        for order in [order for order in self.orders if self.now == order.tick + 50]:
            self.orders.remove(order)
            if order.side == "bid":
                self.workers[order.worker].coin += order.price
            else:
                self.workers[order.worker].goods[order.good] += 1

    def move_and_gather(self, i, action, is_lucky):
        worker = self.workers[i]
        if action in STEPS and self.allows(i, action):
            worker.position = self.target(i, action)
            worker.labor += 1
        if worker.position in self.stocked:
            self.stocked.remove(worker.position)
            worker.goods[self.ground[worker.position]] += 1 + is_lucky
            worker.labor += 1

    def tax(self, rates):
        revenue = 0.0
        for i, worker in enumerate(self.workers):
            income = self.coin(i) - worker.coin_at_rebate
            brackets = zip(pairwise([*CUTOFFS, float("inf")]), rates, strict=True)
            due = sum(rate * max(min(income, top) - low, 0) for (low, top), rate in brackets)
            paid = min(due, worker.coin)
            worker.coin -= paid
            revenue += paid
        for i, worker in enumerate(self.workers):
            worker.coin += revenue / len(self.workers)
            worker.coin_at_rebate = self.coin(i)
