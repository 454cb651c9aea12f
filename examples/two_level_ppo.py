"""A PPO in one file trains a planner and the workers together on the native batch.

The mask anneals, and each side learns only from the actions that count. With
`--env GatherTradeBuild-v0` it trains in the world.
"""

import argparse

import numpy as np
import torch
from gymnasium import spaces
from gymnasium.wrappers.utils import RunningMeanStd
from torch import nn
from torch.distributions import Categorical, Normal

import econ_env

LABOR, WORLD = "TaxEconomy-v0", "GatherTradeBuild-v0"
# In the world labor is cheap, because new workers would otherwise learn only to stand still.
KEYWORDS = {LABOR: {"n_workers": 20, "skill_draw": "quantiles"}, WORLD: {"labor_cost": 0.05}}
STEPS = {LABOR: 64_000, WORLD: 6_400}
N_ENVS, N_EPOCHS, BATCH_SIZE, CLIP, GAE_LAMBDA, ENT_COEF = 32, 2, 512, 0.2, 0.95, 0.03


def network(n_inputs, n_outputs):
    hidden = nn.Linear(n_inputs, 64), nn.ReLU(), nn.Linear(64, 64), nn.ReLU()
    nn.init.zeros_((last := nn.Linear(64, n_outputs)).weight)
    return nn.Sequential(*hidden, last)


class Agent(nn.Module):
    """A policy for any number of like agents, with its critic and its episode so far."""

    def __init__(self, names, action_space, gamma, learning_rate, scales_inputs):
        super().__init__()
        self.space, self.gamma, self.learning_rate = action_space, gamma, learning_rate
        self.actor = network(len(names), spaces.flatdim(action_space))
        self.critic = network(len(names), 1)
        self.optimizer = torch.optim.Adam(self.parameters())
        # Workers who get raw inputs, or who can copy their last hours, are slow to learn which
        # rate applies to them, and the planner exploits that.
        self.inputs, self.scales_inputs = RunningMeanStd(shape=len(names)), scales_inputs
        self.shown = np.array(names) != "last_hours"
        self.steps, self.rewards = [], []

    def policy(self, seen, masks):
        """The distribution of actions, whose last axis runs over the parts of an action."""
        outputs = self.actor(seen)
        if isinstance(self.space, spaces.Box):  # the hours, before a sigmoid
            return Normal(outputs - 1, 0.3)
        logits = outputs.masked_fill(~masks, -1e9)
        return Categorical(logits=logits.unflatten(-1, (*(self.space.shape or [1]), -1)))

    @torch.no_grad()
    def act(self, observations, masks, deterministic=False):
        if self.training and self.scales_inputs:
            self.inputs.update(observations.reshape(-1, observations.shape[-1]))
        scale = self.shown / np.sqrt(self.inputs.var + 0.02)  # the rates are constant at first
        seen = torch.tensor((observations - self.inputs.mean) * scale, dtype=torch.float32)
        masks = seen[..., :0] if masks is None else torch.tensor(masks)
        policy = self.policy(seen, masks)
        actions = policy.mode if deterministic else policy.sample()
        if self.training:
            self.steps.append((seen, masks, actions, policy.log_prob(actions).sum(-1)))
            self.rewards.append(np.zeros(seen.shape[:-1], np.float32))
        if isinstance(self.space, spaces.Box):
            actions = actions.sigmoid() * self.space.high.item()
        return actions.squeeze(-1).numpy()

    def predict(self, observations, action_masks):
        """What `econ_env.evaluate` calls."""
        return self.act(observations, action_masks, deterministic=True), None

    def learn(self, share_left):
        """Update on the episode that has just ended, and forget it."""
        self.optimizer.param_groups[0]["lr"] = self.learning_rate * share_left
        episode = [torch.stack(column) for column in zip(*self.steps, strict=True)]
        values = self.critic(episode[0]).detach().squeeze(-1)
        advantages, ahead = torch.tensor(np.array(self.rewards)) - values, 0
        for t in reversed(range(len(values))):
            advantages[t] += self.gamma * ahead
            ahead = values[t] + GAE_LAMBDA * advantages[t]
        scaled = (advantages - advantages.mean()) / (advantages.std() + 1e-8)
        data = [
            each.flatten(0, values.ndim - 1) for each in (*episode, scaled, values + advantages)
        ]
        for _ in range(N_EPOCHS):
            for rows in torch.randperm(values.numel()).split(BATCH_SIZE):
                self.improve(*(each[rows] for each in data))
        self.steps, self.rewards = [], []

    def improve(self, seen, masks, actions, old_log_probs, advantages, returns):
        policy = self.policy(seen, masks)
        ratios = (policy.log_prob(actions).sum(-1) - old_log_probs).exp()
        gains = torch.min(ratios * advantages, ratios.clamp(1 - CLIP, 1 + CLIP) * advantages)
        gains += ENT_COEF * policy.entropy().sum(-1)
        loss = nn.functional.huber_loss(self.critic(seen).squeeze(-1), returns) - gains.mean()
        self.optimizer.zero_grad()
        loss.backward()
        nn.utils.clip_grad_norm_(self.parameters(), 0.5)
        self.optimizer.step()


def play_episode(batch, planner, workers):
    """Each reward goes to the agent's last action that counted."""
    step, hours = batch.reset(), np.zeros((batch.n_envs, batch.config.n_workers))
    while not step.done:
        rates = planner.act(step.planner_obs, batch.planner_masks) if batch.planner_acts else None
        if batch.workers_act:
            step = batch.step(workers.act(step.worker_obs, batch.worker_masks), rates)
            workers.rewards[-1] += step.worker_rewards
        else:  # the labor economy announces its rates first, and ignores these hours
            step = batch.step(hours, rates)
        planner.rewards[-1] += step.planner_rewards


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--env", choices=KEYWORDS, default=LABOR)
    parser.add_argument("--steps", type=int, help="tax periods, over all envs")
    parser.add_argument("--seed", type=int, default=0)
    args = parser.parse_args()
    torch.manual_seed(args.seed)
    torch.set_num_threads(1)

    # The mask opens from 5% to 30% of the episodes, which have ten periods.
    n_episodes, keywords = (
        max(2, (args.steps or STEPS[args.env]) // (10 * N_ENVS)),
        KEYWORDS[args.env],
    )
    training = {"shaped_rewards": True, "tax_annealing_schedule": (n_episodes / 20, 4 / n_episodes)}
    batch = econ_env.make_batch(args.env, N_ENVS, 1000 * (args.seed + 1), **training, **keywords)
    # In the labor economy an action affects no later period. The planner is the slower learner, so
    # that the workers have reacted to its rates before it moves on.
    gamma = 0.99 if args.env == WORLD else 0
    planner = Agent(batch.planner_observation_names, batch.planner_action_space, gamma, 1e-3, False)
    workers = Agent(batch.worker_observation_names, batch.worker_action_space, gamma, 3e-3, True)
    for episode in range(n_episodes):
        play_episode(batch, planner, workers)
        for agent in (planner, workers):
            agent.learn(share_left=1 - episode / n_episodes)

    planner.eval()
    workers.eval()
    if args.env == LABOR:  # against 100 workers who respond exactly
        print(f"score {econ_env.evaluate(planner, LABOR).score:.3f}")
    else:
        result = econ_env.evaluate(planner, WORLD, keywords | {"workers": workers.act}, 20)
        print(f"welfare {result.welfare:.1f}")


if __name__ == "__main__":
    main()
