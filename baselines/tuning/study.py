"""A study that any number of processes share: its trials, then the two arms of its verdict.

The unit of work is one seed of one trial. Its curve is stored on the trial, and the process that
trains it holds a lock. A seed with neither a curve nor a lock is free to take, so nothing needs
cleaning up after a kill.
"""

from collections.abc import Iterator
from contextlib import AbstractContextManager, contextmanager
from statistics import fmean
from typing import Any, NamedTuple

import optuna
from optuna.trial import FrozenTrial, TrialState

from baselines.configs.upgrade import check_version
from baselines.tuning import sampling
from baselines.tuning.curves import Curve, value_of
from baselines.tuning.database import Database
from baselines.tuning.params import Params, completed, without_annealing
from baselines.tuning.records import TrialRecord, best_of
from baselines.tuning.spec import FORMAT_VERSION, Spec, refuse_other_study

_N_HOPELESS = 3  # when this many trials have ended and all failed, the study stops
_VERDICT_SEED_OFFSET = 1000
_AUTHORS = "econ-env authors"  # the attribute that lists the digests of the functions that trained
_MAX_DRAWS = 30  # to find parameters that no trial has tried


class Job(NamedTuple):
    study: optuna.Study
    trial_id: int
    params: Params
    seed: int
    n_deaths: int  # how many of this command's processes have died on it

    @property
    def lock(self) -> str:
        return f"trial {self.trial_id} seed {self.seed}"


class Study:
    def __init__(self, spec: Spec, database: Database, storage: Any) -> None:
        self.spec, self._database, self._storage = spec, database, storage
        self._lock = f"study {spec.name}"
        with database.exclusively(self._lock):
            self._open()

    @classmethod
    @contextmanager
    def joined(cls, spec: Spec) -> Iterator["Study"]:
        database = Database(spec.url)
        with database.connected() as storage:
            yield cls(spec, database, storage)

    def register(self) -> None:
        """Record what the study is about, or refuse if it is about something else."""
        with self._database.exclusively(self._lock):
            if stored := self._trials.user_attrs.get("econ-env"):
                check_version("the stored study", stored["format_version"], FORMAT_VERSION)
                if not self.hopeless():  # one that gave up starts over, so that a fix can work
                    refuse_other_study(stored["identity"], self.spec.identity())
                    self.spec.check_authors(self.authors())
                    return
                optuna.delete_study(study_name=self.spec.name, storage=self._storage)
                self._open()
            about = {"format_version": FORMAT_VERSION, "identity": self.spec.identity()}
            self._trials.set_user_attr("econ-env", about)

    def authors(self) -> list[str]:
        """The digests of the user's functions whose results the study holds."""
        return self._trials.user_attrs.get(_AUTHORS, [])

    def sign(self) -> None:
        """Record that the study holds this function's results, or refuse if another came first."""
        author = self.spec.author
        if author is None:
            return
        with self._database.exclusively(self._lock):
            authors = self.authors()
            self.spec.check_authors(authors)
            if author.digest not in authors:
                self._trials.set_user_attr(_AUTHORS, [*authors, author.digest])

    def writing_files(self) -> AbstractContextManager[None]:
        """A lock for the study's folder, which several commands may share."""
        return self._database.exclusively(f"files of {self.spec.name}")

    def trials(self) -> list[TrialRecord]:
        return [TrialRecord.of(trial) for trial in self._trials.get_trials(deepcopy=False)]

    def arms(self) -> list[TrialRecord]:
        """The best annealed trial, and the same without annealing, as far as they have started."""
        started = [TrialRecord.of(arm) for arm in self._arms.get_trials(deepcopy=False)]
        return [arm for params in self._arm_params() for arm in started if arm.params == params]

    def hopeless(self) -> bool:
        ended = [trial.state for trial in self.trials() if trial.state != "RUNNING"]
        return len(ended) >= min(_N_HOPELESS, self.spec.n_trials) and "COMPLETE" not in ended

    def done(self) -> bool:
        trials, arms = self.trials(), self.arms()
        started = len(trials) >= self.spec.n_trials and len(arms) == len(self._arm_params())
        return self.hopeless() or (started and all(t.state != "RUNNING" for t in trials + arms))

    def claim(self) -> Job | None:
        """The next seed to train, if one is free now."""
        with self._database.exclusively(self._lock):
            while not self.hopeless():
                if job := self._free_job(self._trials) or self._free_job(self._arms):
                    return job
                if not self._start_trial():
                    break
        return None

    def record(self, job: Job, result: Curve | str) -> None:
        """Store a seed's curve, or the cause of its failure, and let go of it."""
        self.sign()
        with self._database.exclusively(self._lock):
            if not self._storage.get_trial(job.trial_id).state.is_finished():
                key = "error" if isinstance(result, str) else f"curve {job.seed}"
                self._storage.set_trial_user_attr(job.trial_id, key, result)
                self._settle(job.study, self._storage.get_trial(job.trial_id))
            self._database.release(job.lock)

    def _open(self) -> None:
        self._effects: list[str] = []
        options = {"storage": self._storage, "direction": "maximize", "load_if_exists": True}
        self._trials = optuna.create_study(study_name=self.spec.name, **options)
        self._arms = optuna.create_study(study_name=f"{self.spec.name}/verdict", **options)

    def _arm_params(self) -> list[Params]:
        trials = self.trials()
        if len(trials) < self.spec.n_trials or any(trial.state == "RUNNING" for trial in trials):
            return []
        best = best_of([trial for trial in trials if trial.params])
        return [best.params, without_annealing(best.params)] if best else []

    def _start_trial(self) -> bool:
        spec, number = self.spec, len(self.trials())
        if number < spec.n_trials:
            drawn, params, same_as = self._propose(number)
            n_seeds = spec.settings.n_seeds if same_as is None else 0
            self._add(self._trials, params, range(spec.seed, spec.seed + n_seeds), drawn, same_as)
            return True
        first = spec.seed + _VERDICT_SEED_OFFSET
        missing = [p for p in self._arm_params() if p not in [arm.params for arm in self.arms()]]
        for params in missing:
            self._add(self._arms, params, range(first, first + spec.settings.n_verdict_seeds), {})
        return bool(missing)

    def _propose(self, number: int) -> tuple[Params, Params, int | None]:
        """What was drawn, all the parameters, and the trial that they repeat if none were new.

        No annealing and the user's own schedule come first, with every other key as given.
        """
        spec, trials = self.spec, self.trials()
        self._effects += [spec.effect(trial.params) for trial in trials[len(self._effects) :]]
        for params in ({}, spec.own):
            if spec.effect(params) not in self._effects:
                return {}, params, None
        for attempt in range(1 if spec.settings.search == "grid" else _MAX_DRAWS):
            drawn = sampling.propose(self._trials, spec.settings, number, spec.seed, attempt)
            if (effect := spec.effect(params := completed(drawn, spec.own))) not in self._effects:
                return drawn, params, None
        return drawn, params, self._effects.index(effect)

    def _add(
        self,
        study: optuna.Study,
        params: Params,
        seeds: range,
        drawn: Params,
        same_as: int | None = None,
    ) -> None:
        known = sampling.distributions(self.spec.settings)
        trial = optuna.trial.create_trial(
            state=TrialState.RUNNING if same_as is None else TrialState.PRUNED,
            params=sampling.encode(self.spec.settings, drawn),
            distributions={key: known[key] for key in drawn},
            user_attrs={"params": params, "seeds": list(seeds), "same_as": same_as},
        )
        study.add_trial(trial)

    def _free_job(self, study: optuna.Study) -> Job | None:
        for frozen in study.get_trials(deepcopy=False, states=[TrialState.RUNNING]):
            if self._settle(study, frozen):  # a kill can fall between the last curve and this
                continue
            trial = TrialRecord.of(frozen)
            trial_id = self._storage.get_trial_id_from_study_id_trial_number(
                self._storage.get_study_id_from_name(study.study_name), trial.number
            )
            for seed in (seed for seed in trial.seeds if seed not in trial.curves):
                key, command = f"attempts {seed}", self.spec.command
                last_command, n_attempts = frozen.user_attrs.get(key, [None, 0])
                n_deaths = n_attempts if last_command == command else 0
                job = Job(study, trial_id, trial.params, seed, n_deaths)
                if self._database.acquire(job.lock):
                    self._storage.set_trial_user_attr(job.trial_id, key, [command, n_deaths + 1])
                    return job
        return None

    def _settle(self, study: optuna.Study, frozen: FrozenTrial) -> bool:
        """End the trial if it has failed or has all its curves."""
        trial = TrialRecord.of(frozen)
        if trial.error:
            study.tell(trial.number, state=TrialState.FAIL)
        elif len(trial.curves) == len(trial.seeds):
            objective = self.spec.settings.objective
            study.tell(trial.number, fmean(value_of(c, objective) for c in trial.curves.values()))
        return bool(trial.error) or len(trial.curves) == len(trial.seeds)
