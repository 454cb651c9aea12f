"""The envs in other processes, through SB3's and Gymnasium's own tools.

Both work unchanged, though the native batch is much faster than either.
"""

import argparse

import gymnasium as gym
from stable_baselines3 import PPO
from stable_baselines3.common.env_util import make_vec_env
from stable_baselines3.common.vec_env import SubprocVecEnv

ENV_ID = "econ_env:TaxEconomy-v0"  # the prefix makes each process import econ_env
KEYWORDS = {"tax_annealing_schedule": (10, 0.002)}

if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--steps", type=int, default=20_000)
    steps = parser.parse_args().steps

    envs = make_vec_env(ENV_ID, n_envs=2, seed=0, env_kwargs=KEYWORDS, vec_env_cls=SubprocVecEnv)
    model = PPO("MlpPolicy", envs, gamma=0, n_steps=256, seed=0).learn(steps)
    cap = envs.get_attr("tax_cap")[0]
    envs.close()

    players = gym.make_vec(ENV_ID, 2, vectorization_mode="async")
    players.call("set_tax_cap", cap)
    observations, _ = players.reset(seed=1000)
    rewards = players.step(model.predict(observations, deterministic=True)[0])[1]
    print(f"cap {cap:.0%}, reward {rewards.mean():.3f}")
    players.close()
