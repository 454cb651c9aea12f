"""Enters a curriculum in the suite: our tuned PPO trains under a `Teacher` of one's own."""

import argparse

from baselines import run_suite
from curricula import Teacher

parser = argparse.ArgumentParser(description=__doc__)
parser.add_argument("--steps", type=int, help="fewer than each task's budget")
parser.add_argument("--seeds", type=int, default=1)
parser.add_argument("--tasks", nargs="+", default=["cold-start"])
options = parser.parse_args()


class Watchful(Teacher):
    """Opens the mask once output has stopped rising fast, and narrows it if output collapses."""

    def teach(self, share, results):
        output, best = results["productivity"], self.info.get("best", 0)
        self.info["best"] = max(output, best)
        if output < 0.5 * best:
            return max(share - 0.05, 0)
        if output > 1.05 * best:
            return share
        return min(share + 0.05, 1)


def train(task, seed):
    overrides = {"total_timesteps": options.steps} if options.steps else None
    return task.train_baseline("ppo", seed, Watchful(n_episodes=128), overrides=overrides)


results = run_suite(train, "runs/suite", options.tasks, options.seeds, name="watchful")
print(results.groupby("task")[["score", "tax_cap"]].mean().to_string())
print("Report: runs/suite/report.html")
