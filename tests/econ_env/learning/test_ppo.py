"""The learner, whose gradients are written out, against PPO as autograd computes it."""

import numba
import numpy as np
import pytest
import torch

from econ_env import DivergedError
from econ_env.learning import heads
from econ_env.learning.descent import Descent
from econ_env.learning.heads import GAUSSIAN, Head
from econ_env.learning.matrices import add_outer_products, set_product
from econ_env.learning.network import Network, initial_layers
from econ_env.learning.ppo import Learner
from econ_env.learning.settings import NetworkSettings

N_STEPS, N_AGENTS, N_INPUTS = 6, 51, 5  # rows that do not fill whole blocks
RATE, BONUS = 0.02, 0.3
SETTINGS = {"gamma": 0.9, "gae_lambda": 0.7, "n_epochs": 4, "clip_range": 0.1, "vf_coef": 0.8}
SETTINGS |= {"value_scale": 3, "max_grad_norm": 0.4}


def draw(rng, *shape):
    return rng.standard_normal(shape, np.float32)


def collect(head, with_basis=False, n_threads=1, width=20, **changes):
    """A learner with a full rollout, in which some episodes end and some agents do not count."""
    rng, settings = np.random.default_rng(0), NetworkSettings.parse(SETTINGS | changes)
    basis = draw(rng, 4, head.n_outputs + 1) / 2 if with_basis else None
    layers = initial_layers([N_INPUTS, width, 7, 4 if with_basis else head.n_outputs + 1], rng)
    layers[-1] = 20 * layers[-1][0], layers[-1][1]
    shape, centre = (N_STEPS, N_AGENTS), draw(rng, N_INPUTS) / 4
    learner = Learner(settings, "own", Network(layers, centre, basis), head, shape, n_threads)
    learner.prepare(N_STEPS, np.arange(N_AGENTS) > 2, rng)
    for _ in range(N_STEPS):
        masks = rng.random((N_AGENTS, head.n_outputs)) < 0.6
        masks[:, 2 :: max(head.n_choices, 1)] = True
        learner.choose(draw(rng, N_AGENTS, N_INPUTS).clip(0), masks)
        learner.record(draw(rng, N_AGENTS))
        learner.end_episodes(rng.random(N_AGENTS) < 0.2)
    return learner, settings, layers, basis


class TorchPPO:
    def __init__(self, learner, layers, basis):
        self.head, self.centre = learner.agents.head, torch.tensor(learner.network.centre)
        self.rows = type(learner.agents.rollout)(*map(torch.tensor, learner.agents.rollout))
        self.weights = [torch.tensor(a, requires_grad=True) for layer in layers for a in layer]
        self.basis = basis

    def outputs(self, observations):
        x = observations - self.centre
        for i in range(0, len(self.weights), 2):
            x = (x.relu() if i else x) @ self.weights[i].T + self.weights[i + 1]
        return x if self.basis is None else x @ torch.tensor(self.basis)

    def judge(self):
        """Each row's log chance, entropy and value."""
        out = self.outputs(self.rows.inputs)
        if self.head.n_choices:
            logits = out[:, :-1].masked_fill(~self.rows.masks, -1e9).view(len(out), *self.head)
            chances = torch.distributions.Categorical(logits=logits)
        else:
            chances = torch.distributions.Normal(out[:, :1], (out[:, 1:2] - 1).exp())
        return chances.log_prob(self.rows.actions).sum(1), chances.entropy().sum(1), out[:, -1]

    def learn(self, last, s):
        """Returns the share of rows that the last epoch clipped."""
        with torch.no_grad():
            old, _, values = self.judge()
            onward = s.value_scale * self.outputs(torch.tensor(last))[:, -1]
        values, advantages, later = s.value_scale * values.view(N_STEPS, -1), [], 0
        for t in reversed(range(N_STEPS)):
            goes_on = ~self.rows.ends.view(N_STEPS, -1)[t]
            surprise = (
                self.rows.rewards.view(N_STEPS, -1)[t] + s.gamma * goes_on * onward - values[t]
            )
            later, onward = surprise + s.gamma * s.gae_lambda * goes_on * later, values[t]
            advantages.insert(0, later)
        counts = self.rows.counts
        targets = ((torch.stack(advantages) + values) / s.value_scale).ravel()[counts]
        advantages = torch.cat(advantages)[counts] - torch.cat(advantages)[counts].mean()
        advantages /= advantages.std(correction=0) if s.normalize_advantage else 1
        optimizer = torch.optim.Adam(self.weights, lr=RATE, eps=1e-7)
        for _ in range(s.n_epochs):
            new, entropy, value = (each[counts] for each in self.judge())
            ratio = (new - old[counts]).exp()
            clipped = ratio.clamp(1 - s.clip_range, 1 + s.clip_range) * advantages
            gain = torch.minimum(ratio * advantages, clipped) + BONUS * entropy
            optimizer.zero_grad()
            (s.vf_coef * (value - targets) ** 2 - gain).mean().backward()
            torch.nn.utils.clip_grad_norm_(self.weights, s.max_grad_norm)
            optimizer.step()
        return (clipped < ratio * advantages).float().mean()


@pytest.mark.parametrize(
    ("head", "options"),
    [
        (Head(1, 50), {"width": 70}),
        (Head(1, 50), {"n_threads": 2, "normalize_advantage": False}),
        (Head(3, 5), {"with_basis": True}),
        (GAUSSIAN, {}),
    ],
)
def test_an_update_is_ppo_with_gae_clipping_and_adam(head, options):
    learner, settings, layers, basis = collect(head, **options)
    theirs, last = TorchPPO(learner, layers, basis), draw(np.random.default_rng(1), N_AGENTS, 5)
    assert theirs.learn(last, settings) > 0.05, "clipping plays a part"
    learner.learn(last, RATE, BONUS, np.random.default_rng(0))
    for ours, expected in zip(sum(learner.network.layers(), ()), theirs.weights, strict=True):
        np.testing.assert_allclose(ours, expected.detach(), atol=5e-4)


def test_a_rollout_is_learned_from_in_minibatches():
    learner, *_ = collect(GAUSSIAN, batch_size=100, n_epochs=2)
    learner.learn(np.zeros((N_AGENTS, 5), np.float32), RATE, BONUS, np.random.default_rng(0))
    assert learner.network.state_dict()["optimizer"]["step"] == 2 * 3  # of 288 rows that count


def test_each_row_that_counts_is_dealt_into_one_minibatch_at_random():
    learner, *_ = collect(GAUSSIAN)
    counted, descent = np.arange(0, 2000, 2), Descent(learner.network, batch_size=300)
    epochs = [descent._new_epoch(counted, seed) for seed in range(200)]
    for epoch in epochs:
        assert np.array_equal(np.sort(epoch.rows), counted)
        assert epoch.edges.tolist() == [0, 250, 500, 750, 1000]
    n_times_first = np.bincount(np.hstack([epoch.rows[:250] for epoch in epochs]))[::2]
    assert 25 < n_times_first.min() <= n_times_first.max() < 80  # around 50


def test_samples_follow_the_open_chances_even_when_a_closed_logit_is_huge():
    head, chances = Head(1, 5), np.zeros(5, np.float32)
    logits = np.float32([500, 0, 90, np.log(3), -50])
    heads.read(head, logits, np.array([False, True, False, True, False]), chances)
    assert chances / chances.sum() == pytest.approx([0, 0.25, 0, 0.75, 0], abs=1e-5)
    for noise, choice in ((0, 1), (0.24, 1), (0.26, 3), (1, 3)):
        heads.sample(head, logits, chances, action := np.float32([noise]))
        assert action == choice


def test_the_gaussian_samples_around_its_mean_and_keeps_its_spread_in_range():
    for log_spread, spread in ((0, np.exp(-1)), (9, 1), (-9, np.exp(-5))):
        outputs = np.float32([0.5, log_spread])
        heads.sample(GAUSSIAN, outputs, outputs, action := np.float32([2]))
        assert action == pytest.approx(0.5 + 2 * spread)


def test_the_compiled_products_are_numpys():
    rng = np.random.default_rng(0)
    a, b, bias = draw(rng, 9, 128).clip(0), draw(rng, 128, 192), draw(rng, 1, 192)
    a[0], a[1], out = 0, -1, np.empty((9, 192), np.float32)
    numba.njit(lambda *given: set_product(*given))(a, b, bias, -1.0, out)
    np.testing.assert_allclose(out, np.maximum(a @ b + bias, -1), atol=1e-4)
    expected = b + a.T @ out, bias + out.sum(axis=0)
    numba.njit(lambda *given: add_outer_products(*given))(a, out, b, bias)
    for ours, theirs in zip((b, bias), expected, strict=True):
        np.testing.assert_allclose(ours, theirs, atol=1e-4)


@pytest.mark.parametrize("rate", [1e6, float("nan")])
def test_a_learner_that_diverges_names_its_setting(rate):
    learner, *_ = collect(Head(1, 50))
    with pytest.raises(DivergedError, match=r"own\.learning_rate"):
        learner.learn(np.zeros((N_AGENTS, 5), np.float32), rate, BONUS, np.random.default_rng(0))


@pytest.mark.parametrize(("log_spread", "moves"), [(9, False), (0, True), (-9, True)])
def test_the_entropy_bonus_never_pushes_a_spread_further_out_of_range(log_spread, moves):
    outputs, errors = np.float32([0, log_spread]), np.zeros(2, np.float32)
    heads.write_errors(GAUSSIAN, outputs, errors, np.float32([0]), 0.0, 1.0)
    assert errors[1] == -1.0 * moves
