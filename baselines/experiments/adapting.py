"""One run of workers against a frozen planner in the world, and the planner's scores with them."""

from pathlib import Path
from typing import Any

from baselines.configs.config import RunConfig
from baselines.configs.loading import load_config
from baselines.experiments.training import new_run
from baselines.runs import checkpoints, seeds
from baselines.runs.loop import drive
from baselines.runs.trainer import Trainer
from econ_env.evaluation.score import measures

# Workers learn the same under either objective, and the other is the `product` of any evaluation.
_JUDGING = {
    "env.welfare": "inverse_income_utility",
    "evaluation": {"n_evaluations": 1, "n_episodes": 1},
}
_STORED_AS = {"welfare": "inverse_income_utility", "product": "equality_productivity"}


def adapt_one(config: RunConfig, file: Path, n_episodes: int) -> None:
    """Bring the record in `file` up to the config's budget. It keeps each budget's scores.

    "curve" has a row for each training episode. "fresh" episodes score the planner, and
    "practice" ones choose among the candidates for a baseline.
    """
    record = checkpoints.read(file) if file.exists() else {"curve": [], "scores": {}}
    run = new_run(load_config(config, _JUDGING), scored=False)
    trainer: Any = run.trainer

    def score(purpose: int) -> dict[str, Any]:
        return _score(trainer, seeds.seeds_for(purpose, config.seed, n_episodes))

    def note_episode() -> None:
        found = measures(trainer.batch.economy.outcome[:, None])
        found["workers_return"] = trainer.batch.workers.returns
        means = {_STORED_AS.get(name, name): values.mean() for name, values in found.items()}
        record["curve"].append({"timesteps": trainer.timesteps, **means})

    def save() -> None:
        checkpoints.write(file, record | {"trainer": trainer.state_dict()})

    if "trainer" in record:
        trainer.load_state_dict(record["trainer"])
    else:
        record["scores"]["0"] = {"fresh": score(seeds.FINAL)}
    if drive(run, note_episode, save):
        raise KeyboardInterrupt
    scores = {"fresh": score(seeds.FINAL), "practice": score(seeds.SELECTION)}
    record["scores"][str(config.total_timesteps)] = scores
    save()


def _score(trainer: Trainer, episodes: range) -> dict[str, Any]:
    found = trainer.evaluate(episodes).by_episode
    return {_STORED_AS.get(name, name): values for name, values in found.items()}
