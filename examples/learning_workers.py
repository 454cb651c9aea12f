"""Stock PPO over workers who learn, with the mask open and with it annealed."""

import argparse

from stable_baselines3 import PPO

import econ_env
from baselines import make_vec_env

parser = argparse.ArgumentParser(description=__doc__)
parser.add_argument("--steps", type=int, default=64_000)
steps = parser.parse_args().steps
env_id, keywords = "LearningGatherTradeBuild-v0", {"welfare": "inverse_income_utility"}

for arm, schedule in (("open", None), ("annealed", {"kind": "gated"})):
    envs = make_vec_env(env_id, 32, 0, keywords | {"tax_annealing_schedule": schedule})
    model = PPO(
        "MlpPolicy", envs, n_steps=10, batch_size=320, gamma=0.9, learning_rate=5e-4, seed=0
    )
    model.learn(steps)

    # The score to cite comes after a copy of the workers has adapted to the finished planner.
    trained, cap = keywords | {"workers": envs.get_attr("workers")[0]}, envs.get_attr("tax_cap")[0]
    result = econ_env.evaluate(model, env_id, trained, 32, tax_cap=cap, adapt_steps=steps // 10)
    print(f"{arm}: cap {cap:.0%}, output {result.productivity:,.0f}, welfare {result.welfare:.1f}")
