"""Enters a PPO of one file in the suite. It uses torch and a Gymnasium vector env, and no SB3."""

import argparse

import numpy as np
import torch
from torch import nn
from torch.distributions import Categorical

from baselines import run_suite

N_ENVS, N_STEPS, N_EPOCHS = 32, 10, 8  # an update is N_EPOCHS passes over N_STEPS of each replica
LEARNING_RATE, CLIP, GAE_LAMBDA = 1e-3, 0.2, 0.95

parser = argparse.ArgumentParser(description=__doc__)
parser.add_argument("--steps", type=int, help="fewer than each task's budget")
parser.add_argument("--seeds", type=int, default=1)
parser.add_argument("--tasks", nargs="+")
options = parser.parse_args()


def mlp(n_inputs, n_outputs):
    hidden = nn.Linear(n_inputs, 64), nn.Tanh(), nn.Linear(64, 64), nn.Tanh()
    return nn.Sequential(*hidden, nn.Linear(64, n_outputs))


class Agent(nn.Module):
    """An actor that chooses a level for each rate, and a critic."""

    def __init__(self, n_inputs, n_levels):
        super().__init__()
        self.actor, self.critic = mlp(n_inputs, n_levels.sum()), mlp(n_inputs, 1)
        self.n_rates = len(n_levels)

    def choices(self, observations):
        return Categorical(logits=self.actor(observations).unflatten(-1, (self.n_rates, -1)))

    def value(self, observations):
        return self.critic(observations).squeeze(-1)

    @torch.no_grad()
    def predict(self, observations):
        """What the suite calls: from a batch of observations to the actions, and no state."""
        return self.choices(torch.as_tensor(observations)).mode.numpy(), None


@torch.no_grad()
def collect(agent, envs, observations, gamma):
    """Play N_STEPS. Returns the rollout, and the observations that the next one starts from."""
    steps = []
    for _ in range(N_STEPS):
        seen = torch.as_tensor(observations)
        choices = agent.choices(seen)
        actions = choices.sample()
        observations, rewards, terminated, truncated, info = envs.step(actions.numpy())
        ended = terminated | truncated  # which all replicas are in the same step
        reached = np.stack(info["final_obs"]) if ended.all() else observations
        future = agent.value(torch.as_tensor(reached)).numpy() * ~terminated
        surprise = torch.tensor(rewards + gamma * future).float() - agent.value(seen)
        steps.append((seen, actions, choices.log_prob(actions).sum(-1), surprise, ended.all()))
    seen, actions, log_chances, surprises, ends = zip(*steps, strict=True)
    advantages = torch.stack(surprises)
    for step in reversed(range(N_STEPS - 1)):
        if not ends[step]:
            advantages[step] += gamma * GAE_LAMBDA * advantages[step + 1]
    rollout = torch.stack(seen), torch.stack(actions), torch.stack(log_chances), advantages
    return rollout, observations


def update(agent, optimizer, seen, actions, old_log_chances, advantages):
    targets = agent.value(seen).detach() + advantages
    advantages = (advantages - advantages.mean()) / (advantages.std() + 1e-8)
    for _ in range(N_EPOCHS):
        ratios = (agent.choices(seen).log_prob(actions).sum(-1) - old_log_chances).exp()
        gains = torch.minimum(ratios * advantages, ratios.clamp(1 - CLIP, 1 + CLIP) * advantages)
        loss = 0.5 * (agent.value(seen) - targets).square().mean() - gains.mean()
        optimizer.zero_grad()
        loss.backward()
        for network in (agent.actor, agent.critic):
            nn.utils.clip_grad_norm_(network.parameters(), 0.5)
        optimizer.step()


def train(task, seed):
    torch.manual_seed(seed)
    schedule = (30, 0.01) if task.name == "cold-start" else None
    envs = task.make_gym_envs(
        N_ENVS, seed, autoreset_mode="SameStep", tax_annealing_schedule=schedule
    )
    agent = Agent(envs.single_observation_space.shape[0], envs.single_action_space.nvec)
    optimizer = torch.optim.Adam(agent.parameters(), LEARNING_RATE)
    gamma = 0 if task.name in ("labor", "jobs", "labor-learners") else 0.9
    observations, _ = envs.reset()
    for _ in range((options.steps or task.budget) // (N_ENVS * N_STEPS)):
        rollout, observations = collect(agent, envs, observations, gamma)
        update(agent, optimizer, *rollout)
    return agent


results = run_suite(train, "runs/suite", options.tasks, options.seeds, name="own-ppo")
print(results.groupby("task").score.mean().to_string())
print("Report: runs/suite/report.html")
