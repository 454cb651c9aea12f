"""Stock PPO over workers who learn from nothing: with the mask open, and with it annealed."""

import argparse

from stable_baselines3 import PPO

import econ_env
from baselines import CurriculumCallback, make_vec_env

parser = argparse.ArgumentParser(description=__doc__)
parser.add_argument("--steps", type=int, default=64_000)
parser.add_argument("--seed", type=int, default=0)
arguments, env_id = parser.parse_args(), "ColdStartGatherTradeBuild-v0"
settings = {"n_steps": 10, "batch_size": 320, "gamma": 0.9, "learning_rate": 5e-4}

# The annealed mask allows no tax for 15% of the training, and then opens over half of it.
for arm, schedule in (("open", None), ("annealed", (0.15, 2))):
    model = PPO("MlpPolicy", make_vec_env(env_id, 32), seed=arguments.seed, **settings)
    model.learn(arguments.steps, CurriculumCallback(schedule, "progress"))
    # The model carries its workers. A copy of them adapts to it before it is scored.
    result = econ_env.evaluate(model, env_id, n_episodes=32, adapt_steps=arguments.steps // 10)
    print(f"{arm}: output {result.productivity:,.0f}, welfare {result.audited_welfare:.1f}")
