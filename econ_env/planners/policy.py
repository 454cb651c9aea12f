"""The policy file: a trained network as one `.npz`, which runs without torch.

The file holds a JSON `header`, and arrays named `<member>.<layer>.weight` and `.bias`. A policy
is a weighted pool of MLPs, usually of one. Its head says what their outputs mean:

- "categorical": logits, of shape `action_shape + (choices,)`
- "tanh", "clip": a point that this function brings into [-1, 1], or into `action_range`

A planner's `rate_grid` is in the cap's units. It is one list, or one for each instrument if they
differ, and then the logits of all instruments follow each other.

Workers also keep `training.weight` and `.bias`: more outputs of the last hidden layer, such as
the value, which play no part in acting and let their training go on. Their header's
`learning` holds the settings that they ended with.
"""

import io
import json
import zipfile
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, fields
from pathlib import Path
from typing import IO, Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from curricula import checks
from curricula.masks import is_open

FORMAT_VERSION = 1
MAX_BYTES = 1 << 30
SHIPPED = Path(__file__).parent / "weights"

Layer = tuple[NDArray[np.float32], NDArray[np.float32]]  # weight (outputs, inputs) and bias
_ACTIVATIONS: dict[str, Any] = {"tanh": np.tanh, "relu": lambda x: np.maximum(x, 0)}
_HEADS = ("categorical", "tanh", "clip")
_OPTIONAL = ("cap_reached", "learning")
_TRAINING = ("training.weight", "training.bias")


@dataclass(frozen=True, eq=False, repr=False)
class Policy:
    """A trained planner or worker, which runs without torch.

    It is a weighted pool of networks, usually of one. A planner has a `rate_grid`, and obeys the
    cap that it observes.

    Args:
        members: Each network's layers, as pairs of weights and biases.
        activation: "tanh" or "relu".
        head: What the outputs mean. They are logits under "categorical". Under "tanh" or "clip"
            they are a point, which that function brings into range.
        action_shape: The shape of one action.
        observation_names: The name of each entry of an observation.
        rate_grid: The rates that a planner's actions stand for: one list, or one for each
            instrument. It is None for workers.
        member_weights: Each network's share in the pool.
        action_range: The lowest and highest value of a point.
        training_layer: More outputs of the last hidden layer, such as the value, with which workers
            can go on learning. It is None if there are none.
        cap_reached: The cap that a planner's training reached, or None if that is not known.
        learning: The settings that workers ended their training with, or None if they are not
            known.
    """

    members: Sequence[Sequence[Layer]]
    activation: str
    head: str
    action_shape: Sequence[int]
    observation_names: Sequence[str]
    rate_grid: Sequence[Any] | None = None
    member_weights: Sequence[float] = (1.0,)
    action_range: Sequence[float] = (-1.0, 1.0)
    training_layer: Layer | None = None
    cap_reached: float | None = None  # by a planner's run, if that is known
    learning: Mapping[str, Any] | None = None  # the settings that workers ended with, if known
    _rng: np.random.Generator = field(default_factory=np.random.default_rng, init=False)

    def __post_init__(self) -> None:
        checks.one_of("activation", self.activation, _ACTIVATIONS)
        checks.one_of("head", self.head, _HEADS)
        if len(self.members) != len(self.member_weights):
            raise ValueError("a policy needs one weight for each of its members")

    @property
    def grids(self) -> list[Sequence[float]]:
        """A planner's grid for each instrument."""
        if not self.rate_grid or isinstance(self.rate_grid[0], Sequence):
            return list(self.rate_grid or ())
        return [self.rate_grid] * int(np.prod(self.action_shape))

    def predict(
        self,
        observation: ArrayLike,
        state: Any = None,
        episode_start: Any = None,
        deterministic: bool = True,
        action_masks: ArrayLike | None = None,
    ) -> tuple[NDArray[Any], None]:
        """Choose actions, as SB3's `predict` does.

        A pool acts on its members' weighted mean: of probabilities, or of points.

        Args:
            observation: One raw observation, or a batch.
            state: Is ignored, and may be None. SB3's callers pass it.
            episode_start: Is ignored too, and may be None.
            deterministic: Whether to take the likeliest choice. Only a categorical head has
                anything to sample when this is False.
            action_masks: Flags on the open choices. None closes only the rates beyond a planner's
                cap.

        Returns:
            The action or the batch of actions, and None for the state.
        """
        if self.head != "categorical":
            return self._point(*self._outputs(observation)), None
        chances = self.chances(observation, action_masks)
        if not deterministic:  # the first of independent exponential clocks to ring
            chances = chances / self._rng.exponential(size=chances.shape)
        return chances.argmax(axis=-1), None

    def chances(self, observation: ArrayLike, action_masks: Any = None) -> NDArray[Any]:
        """Give a categorical head's probabilities.

        Args:
            observation: One raw observation, or a batch.
            action_masks: Flags on the open choices. None closes only the rates beyond a planner's
                cap.

        Returns:
            The probabilities, with the choices on the last axis.
        """
        logits, cap = self._outputs(observation)
        if action_masks is not None:
            is_closed = np.logical_not(action_masks).reshape(logits.shape[1:])
            logits -= is_closed * np.float32(1e30)  # several times as fast as `where`
        if self.rate_grid is not None:
            logits = np.where(is_open(np.hstack(self.grids), cap[..., None]), logits, -np.inf)
            logits = _padded(logits, [len(grid) for grid in self.grids])
        logits = logits.reshape(*logits.shape[:-1], *self.action_shape, -1)
        odds = np.exp(logits - logits.max(axis=-1, keepdims=True))
        odds /= odds.sum(axis=-1, keepdims=True)
        return odds[0] if len(odds) == 1 else np.tensordot(self.member_weights, odds, 1)

    def _outputs(self, observation: ArrayLike) -> tuple[NDArray[Any], Any]:
        """Each member's outputs, and the cap that a planner observes."""
        x = np.asarray(observation, dtype=np.float32)
        if x.shape[-1:] != (len(self.observation_names),) or not np.isfinite(x).all():
            raise ValueError(
                f"this policy reads {len(self.observation_names)} finite numbers, got shape "
                f"{x.shape}: make the env with the keywords that it was trained with"
            )
        outputs = np.stack([self._forward(layers, x) for layers in self.members])
        cap = None if self.rate_grid is None else x[..., self.observation_names.index("tax_cap")]
        return outputs, cap

    def _forward(self, layers: Sequence[Layer], x: NDArray[np.float32]) -> NDArray[np.float32]:
        for weight, bias in layers[:-1]:
            x = _ACTIVATIONS[self.activation](x @ weight.T + bias)
        return x @ layers[-1][0].T + layers[-1][1]

    def _point(self, outputs: NDArray[Any], cap: Any) -> NDArray[np.float32]:
        points = np.tanh(outputs) if self.head == "tanh" else outputs.clip(-1, 1)
        action = np.average(points, axis=0, weights=self.member_weights)
        if self.rate_grid is not None:
            low, high = np.transpose([(grid[0], grid[-1]) for grid in self.grids])
            ends = (2 * (rate[..., None] - low) / (high - low) - 1 for rate in (-cap, cap))
            action = action.clip(*ends)
        low, high = self.action_range
        return (action * ((high - low) / 2) + (high + low) / 2).astype(np.float32)

    def save(self, file: str | Path | IO[bytes]) -> None:
        """Write a policy file.

        Args:
            file: A path that ends in ".npz", or an open binary file.
        """
        header = {f.name: getattr(self, f.name) for f in fields(self) if f.init}
        del header["members"], header["training_layer"]
        header = {k: v for k, v in header.items() if v is not None or k not in _OPTIONAL}
        header |= {"format_version": FORMAT_VERSION, "n_layers": [len(m) for m in self.members]}
        arrays: dict[str, Any] = {"header": np.array(json.dumps(header))}
        for m, layers in enumerate(self.members):
            for i, (weight, bias) in enumerate(layers):
                arrays |= {f"{m}.{i}.weight": weight, f"{m}.{i}.bias": bias}
        if self.training_layer is not None:
            arrays |= zip(_TRAINING, self.training_layer, strict=True)
        np.savez(file, **arrays)

    def to_array(self) -> NDArray[np.uint8]:
        """Pack the policy, to keep it among other arrays.

        Returns:
            The bytes of its policy file.
        """
        self.save(file := io.BytesIO())
        return np.frombuffer(file.getvalue(), np.uint8)

    @classmethod
    def from_array(cls, data: NDArray[np.uint8]) -> "Policy":
        """Unpack a policy.

        Args:
            data: What `to_array` returned.

        Returns:
            The policy.
        """
        return cls.load(io.BytesIO(data.tobytes()))

    @classmethod
    def load(cls, file: str | Path | IO[bytes]) -> "Policy":
        """Read a policy file. Nothing in it is executed.

        Args:
            file: A path or an open binary file, which may hold up to 1 GiB.

        Returns:
            The policy.
        """
        try:
            data: Any = np.lib.npyio.NpzFile(file, allow_pickle=False)  # type: ignore[arg-type]
            with data:
                if sum(entry.file_size for entry in data.zip.infolist()) > MAX_BYTES:
                    raise ValueError(f"it holds over {MAX_BYTES:,} bytes")
                header = json.loads(data["header"].item())
                if (version := header.pop("format_version")) != FORMAT_VERSION:
                    raise ValueError(f"its format_version is {version}: upgrade econ-env")
                members = [
                    [(data[f"{m}.{i}.weight"], data[f"{m}.{i}.bias"]) for i in range(n_layers)]
                    for m, n_layers in enumerate(header.pop("n_layers"))
                ]
                if _TRAINING[0] in data:
                    header["training_layer"] = tuple(data[name] for name in _TRAINING)
                return cls(members, **header)
        except (zipfile.BadZipFile, EOFError, KeyError, TypeError, ValueError) as error:
            raise ValueError(f"cannot read the policy file {file}: {error}") from None


def stored_grids(grids: Sequence[NDArray[Any]]) -> list[Any]:
    """The `rate_grid` of a planner whose instruments have these grids."""
    lists = [grid.tolist() for grid in grids]
    return lists[0] if lists.count(lists[0]) == len(lists) else lists


def _padded(logits: NDArray[Any], sizes: Sequence[int]) -> NDArray[Any]:
    """The logits of all instruments, each filled up to the longest with impossible choices."""
    if min(sizes) == max(sizes):
        return logits
    is_real = (np.arange(max(sizes)) < np.c_[sizes]).ravel()
    padded = np.full((*logits.shape[:-1], len(is_real)), -np.inf)
    padded[..., is_real] = logits
    return padded
