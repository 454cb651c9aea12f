"""A run's planner beside the baselines, after a copy of the same workers has adapted to each.

All copies learn for the same rounds, on the same seeds, until they have settled under every
planner. Each round is kept, so the same command continues.
"""

import re
from collections.abc import Callable, Mapping, Sequence
from functools import partial
from pathlib import Path
from typing import Any

from baselines.configs.config import RunConfig, fingerprint
from baselines.configs.upgrade import trained_workers
from baselines.jobs import raise_failures, run_jobs
from baselines.runs.comparison import Comparison, Entry, Ladder
from baselines.runs.judging import PLANNER, final_episodes, with_settings
from baselines.storage import checkpoints
from baselines.storage.folder import RunFolder
from econ_env.evaluation.adaptation import Adaptation, GaveUpError
from econ_env.evaluation.ladder import FREE_MARKET
from econ_env.evaluation.play import Episodes
from econ_env.evaluation.score import assess
from econ_env.planners import BestFlat, FreeMarket, Policy, Saez, USFederal
from econ_env.workers.choosing import has_script
from econ_env.workers.policies import load_workers

FORMAT_VERSION = 2
FLAT_RATES, ELASTICITIES = (0.1, 0.2, 0.3, 0.4), (2.0, 3.0, 5.0)


def rivals(config: RunConfig, rates: Sequence[float], elasticities: Sequence[float]) -> dict:
    """Saez weights people by 1 / income, as in the AI Economist."""
    for rate in rates:
        config.economy.check_rates([rate] * config.economy.n_instruments)
    return {
        FREE_MARKET: FreeMarket(),
        **({"US federal": USFederal()} if USFederal.applies(config.economy) else {}),
        **{f"Flat {rate * 100:g}%": BestFlat(rate) for rate in rates},
        **{f"Saez at elasticity {e:g}": Saez(e, "inverse_income") for e in elasticities},
    }


def starting_workers(folder: RunFolder, config: RunConfig) -> Policy:
    """Those who have not met the planner, if the run has such. Shipped ones replace a script."""
    for role in ("first-workers", "workers"):
        if (file := folder.policy_file(role)).exists():
            return with_settings(Policy.load(file), config)
    shipped = trained_workers(config.format_version)
    return load_workers(shipped if has_script(config.economy) else config.economy.workers)


def episodes_for(
    config: RunConfig, workers: Policy, n_episodes: int, n_steps: int, n_rounds: int
) -> Episodes:
    episodes = final_episodes(config, workers, n_episodes).with_learning()
    next(episodes._replace(n_episodes=1).batches())  # which refuses workers who do not fit
    return episodes._replace(adapt_steps=n_steps, adapt_rounds=n_rounds)


def adapt(
    planner: Policy,
    baselines: Mapping[str, Any],
    episodes: Episodes,
    work: Path,
    n_processes: int | None = None,
    on_progress: Callable[[int, int], None] = lambda done, total: None,
) -> Comparison:
    """`on_progress` is told how many rounds have been played, of those that are planned so far."""
    planners = {PLANNER: planner, **baselines}
    stems = {name: work / _stem(name, planner, episodes) for name in planners}

    def for_each(job: Callable[..., Any], number: int) -> list[Any]:
        def tell() -> None:
            files = (_file(stem, k + 1) for stem in stems.values() for k in range(number))
            on_progress(sum(file.exists() for file in files), number * len(stems))

        jobs = [partial(job, k, v, episodes, stems[k], number) for k, v in planners.items()]
        raise_failures(list(planners), results := run_jobs(jobs, n_processes, tell))
        return results

    for number in range(1, episodes.adapt_rounds + 1):
        if all(for_each(_play_round, number)):
            break
    entries = dict(zip(planners, for_each(_judge, number), strict=True))
    gave_up = [name for name, entry in entries.items() if entry is None]
    ours, *others = filter(None, entries.values())
    if not others:
        raise GaveUpError("the workers gave up under every baseline: raise --steps")
    comparison = Ladder(episodes, others, gave_up=gave_up).beside([ours], planner.cap_reached)
    return {"format_version": FORMAT_VERSION, **comparison}


def _play_round(name: str, planner: Any, episodes: Episodes, stem: Path, number: int) -> bool:
    """Whether the workers have settled after it."""
    return _after_round(planner, episodes, stem, number).settled


def _judge(name: str, planner: Any, episodes: Episodes, stem: Path, number: int) -> Entry | None:
    """None for a baseline whose workers gave up."""
    cap = getattr(planner, "cap_reached", None)
    adapted = _after_round(planner, episodes, stem, number).result()
    if adapted.shortfall and name != PLANNER:
        return None
    entry = Entry.of(name, assess(planner, episodes, cap, adapted=adapted))
    before = assess(planner, episodes.with_workers(None), cap).welfare
    return entry._replace(row=entry.row | {"welfare_before": before, "curve": adapted.curve})


def _after_round(planner: Any, episodes: Episodes, stem: Path, number: int) -> Adaptation:
    adaptation = Adaptation(planner, episodes, getattr(planner, "cap_reached", None))
    if kept := [k for k in range(1, number + 1) if _file(stem, k).exists()]:
        adaptation.load_state_dict(checkpoints.read(_file(stem, kept[-1])))
    while adaptation.n_rounds < number:
        adaptation.play_round()
        checkpoints.write(_file(stem, adaptation.n_rounds), adaptation.state_dict())
    return adaptation


def _file(stem: Path, number: int) -> Path:
    return stem.with_name(f"{stem.name}-round-{number}.npz")


def _stem(name: str, planner: Policy, episodes: Episodes) -> str:
    """A name that changes with anything that would change what the workers learn."""
    keywords = dict(episodes.env_kwargs or {})
    policies = [keywords.pop("workers"), *[planner] * (name == PLANNER)]
    about = [_about(policy) for policy in policies]
    digest = fingerprint([about, keywords, episodes.seed, episodes.adapt_steps])
    words = name.lower().replace("-", "minus ")  # or a subsidy would share the stem of a tax
    return f"{re.sub(r'[^a-z0-9.]+', '-', words)}-{digest}"


def _about(policy: Policy) -> list[object]:
    """What tells a policy from others. An average of networks may change in any of them."""
    networks = [[weight.tolist() for weight, _ in layers] for layers in policy.members]
    shares = list(map(float, policy.member_weights)) if len(networks) > 1 else []
    return [policy.cap_reached, policy.learning, *networks, *shares]
