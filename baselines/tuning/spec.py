"""What a study is about, and whether a stored study is about the same."""

from collections.abc import Callable, Sequence
from typing import Any, NamedTuple

from baselines.configs.loading import differences, load_config
from baselines.storage.authors import Author
from baselines.storage.rules import Rules, changes
from baselines.tuning.params import Params, as_given
from baselines.tuning.settings import TuningSettings

FORMAT_VERSION = 1


class Spec(NamedTuple):
    """Everything that a process needs to join a study."""

    url: str
    name: str
    settings: TuningSettings
    subject: dict[str, Any]  # what is trained; a stored study must have the same
    seed: int
    n_trials: int
    command: str  # unique to one start of the command
    own: Params  # the user's own schedule, if there is one
    effect: Callable[[Params], str] = as_given  # equal for parameters that would train alike
    rules: Rules | None = None  # of a user's own economy or objective
    author: Author | None = None  # if a user's function is trained

    @property
    def clock(self) -> str | None:
        """What the schedules read, if that is known."""
        named = self.subject.get("curriculum", self.subject).get("clock")
        return named or ("progress" if self.subject.get("budget") == 1 else None)

    def check_authors(self, stored: Sequence[str]) -> None:
        """Refuse a study whose trials came from another function. `stored` has their digests."""
        if self.author:
            remedy = "choose another folder, and with storage another study"
            self.author.check(stored, "the stored study's trials", remedy)

    def identity(self) -> dict[str, Any]:
        own = {"seed": self.seed, "tuning": self.settings.model_dump(mode="json")}
        return self.subject | own | ({"rules": self.rules} if self.rules else {})


def refuse_other_study(stored: dict[str, Any], given: dict[str, Any]) -> None:
    if changed := differences(_meaning(stored), _meaning(given)):
        raise ValueError(
            f"the stored study has another config or search space: {', '.join(changed.values())}. "
            "Choose another --out, and with --storage another --study"
        )
    if edited := changes(stored.get("rules"), given.get("rules")):
        raise ValueError(
            "your economy or objective has changed since the stored study began: the same "
            f"episodes now give another {', '.join(edited)}. Undo the edit, or choose another "
            "--out, and with --storage another --study"
        )


def _meaning(identity: dict[str, Any]) -> dict[str, Any]:
    """A config is the same whether or not it spells out a default."""
    identity = {key: value for key, value in identity.items() if key != "rules"}
    is_config = "env_id" in identity
    return identity | load_config(identity).meaning() if is_config else identity
