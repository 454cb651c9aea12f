"""RLlib trains a planner and the workers' shared policy together, under the annealed mask.

Needs `ray[rllib]`. With `--env GatherTradeBuild-v0` it trains in the world.
"""

import argparse

import torch
from ray.rllib.algorithms.ppo import PPOConfig
from ray.rllib.core.rl_module import MultiRLModuleSpec, RLModuleSpec
from ray.rllib.core.rl_module.apis import ValueFunctionAPI
from ray.rllib.core.rl_module.torch import TorchRLModule
from ray.rllib.examples.rl_modules.classes.action_masking_rlm import ActionMaskingTorchRLModule
from torch.nn import Linear, ReLU, Sequential

import econ_env
from econ_env.rllib import GameEnv, curriculum_callback, export_policy, start_local_ray

LABOR, WORLD = "TaxEconomy-v0", "GatherTradeBuild-v0"
# RLlib's time goes by agents, so the labor economy has few. In the world labor is cheap, because
# new workers would otherwise learn only to stand still.
KEYWORDS = {LABOR: {"n_workers": 12, "skill_draw": "quantiles"}, WORLD: {"labor_cost": 0.05}}
STEPS = {LABOR: 20_000, WORLD: 1_600}
SETTINGS = {  # in the labor economy an action affects no later period, so the discount is 0
    LABOR: {"gamma": 0.0, "train_batch_size_per_learner": 320},
    WORLD: {"gamma": 0.99, "lambda_": 0.95, "train_batch_size_per_learner": 1600},
}


class Hours(TorchRLModule, ValueFunctionAPI):
    """The labor economy's workers, whose income decides how much each rate matters to them.

    A plain network is slow to learn which rate applies to it, and the planner exploits that.
    """

    def setup(self):
        self.actor, self.critic = (
            Sequential(Linear(1, 64), ReLU(), Linear(64, 64), ReLU(), Linear(64, 8)) for _ in "ac"
        )

    def weigh(self, network, observations):
        """Entry 1 is the log of the worker's untaxed income, and the last seven are the rates."""
        weights = network(6 * observations[:, 1:2] - 8)
        kept = (1.1 - observations[:, -7:]).log() + 0.35
        return weights[:, 0] + (weights[:, 1:] * kept).sum(dim=1)

    def _forward(self, batch, **_):
        mean = (self.weigh(self.actor, batch["obs"]) - 1).sigmoid() * 2 - 1  # -1 is no hours
        log_spread = (0.15 * (1 - mean**2) + 0.005).log().detach()
        return {"action_dist_inputs": torch.stack([mean, log_spread], dim=1)}

    def compute_values(self, batch, embeddings=None):
        return self.weigh(self.critic, batch["obs"])


def configure(env_id, steps, seed, n_runners):
    network = {"fcnet_hiddens": [64, 64], "head_fcnet_kernel_initializer": "zeros_"}
    masked = RLModuleSpec(ActionMaskingTorchRLModule, model_config=network)
    modules = {"planner": masked, "workers": masked if env_id == WORLD else RLModuleSpec(Hours)}
    game = {"env_id": env_id, "shaped_rewards": True, **KEYWORDS[env_id]}
    # The planner is the slower learner, so that the workers have reacted before it moves on.
    slower = {"planner": PPOConfig.overrides(lr=1.5e-4, entropy_coeff=0.03)}
    return (
        PPOConfig()
        .environment(GameEnv, env_config=game)
        .env_runners(num_env_runners=n_runners, num_envs_per_env_runner=16 // max(1, n_runners))
        .multi_agent(
            policies=set(modules),
            policy_mapping_fn=lambda name, *_, **__: name if name == "planner" else "workers",
            algorithm_config_overrides_per_module=slower,
        )
        .rl_module(rl_module_spec=MultiRLModuleSpec(rl_module_specs=modules))
        .training(lr=2e-3, num_epochs=2, minibatch_size=320, grad_clip=0.5, clip_param=0.2)
        .training(use_kl_loss=False, **SETTINGS[env_id])
        # The mask opens from 5% to 30% of the budget, however many runners and envs there are.
        .callbacks(curriculum_callback((0.05, 4), clock="progress", budget=steps))
        .debugging(seed=seed)
    )


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--env", choices=KEYWORDS, default=LABOR)
    parser.add_argument("--steps", type=int, help="tax periods, over all envs")
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--runners", type=int, default=2, choices=[0, 1, 2, 4, 8, 16])
    args = parser.parse_args()
    steps = args.steps or STEPS[args.env]

    start_local_ray(args.runners)
    algorithm = configure(args.env, steps, args.seed, args.runners).build_algo()
    planners, played = [], 0
    while played < steps:
        results = algorithm.train()["env_runners"]
        played = results["num_agent_steps_sampled_lifetime"].get("planner", 0)
        planners.append(export_policy(algorithm, "planner"))
        print(f"{played:.0f} periods, cap {planners[-1].cap_reached:.0%}")

    if args.env == WORLD:
        keywords = KEYWORDS[WORLD] | {"workers": export_policy(algorithm, "workers")}
        print(f"welfare {econ_env.evaluate(planners[-1], WORLD, keywords, 20).welfare:.1f}")
    else:  # against 100 exact workers, with the planner chosen on other episodes than the scored
        late = planners[len(planners) // 2 :]
        best = max(late, key=lambda p: econ_env.evaluate(p, LABOR, None, 50, 1000).mean_return)
        last_score, score = (econ_env.evaluate(p, LABOR).score for p in (planners[-1], best))
        print(f"score {score:.3f}, and {last_score:.3f} for the last planner")
    algorithm.stop()


if __name__ == "__main__":
    main()
