"""A ReLU network whose backward pass is written out, and which learns by Adam (Kingma and Ba).

Kernels work on `BLOCK` rows at a time, which stay in the processor's cache. Every width is padded
to whole strips with units whose weights are 0, and whose gradients are therefore 0 too.

The network learns as if `centre` were subtracted from its inputs. Kernels read the inputs as they
are, so that the zeros stay zeros, and the centre is folded into the first bias and its gradient.
"""

from collections.abc import Mapping, Sequence
from itertools import pairwise
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from econ_env.core.jit import accessor, vector_kernel
from econ_env.learning.matrices import STRIP, Matrix, add_outer_products, aligned_zeros, set_product
from econ_env.planners.policy import Layer

Vector = NDArray[np.float32]

BLOCK = STRIP
_MEAN_DECAY, _SQUARE_DECAY, _EPSILON = 0.9, 0.999, 1e-7
_NEGLIGIBLE = np.float32(1e-30)  # smaller moments would turn denormal, which is slow
_NO_FLOOR = np.float32(-np.finfo(np.float32).max)
_MOMENTS = ("exp_avg", "exp_avg_sq")


class Weights(NamedTuple):
    """A network as kernels see it. A layer is an (inputs, outputs) matrix and then its bias."""

    widths: NDArray[np.int64]
    n_hidden: int  # the layers after these are linear
    values: Vector
    transposed: Vector  # the same, with each matrix as (outputs, inputs) and each bias 0
    centre: Matrix  # one row
    first_bias: Matrix  # one row, for inputs that are not centred


class Adam(NamedTuple):
    """The optimiser as kernels see it."""

    moments: Matrix  # the running means of the gradient, and of its square
    n_steps: NDArray[np.int64]  # one count
    learning_rate: float
    max_norm: float


def initial_layers(sizes: Sequence[int], rng: np.random.Generator) -> list[Layer]:
    """He's initialisation, with a last layer that starts near zero."""
    gains = [2**0.5] * (len(sizes) - 2) + [0.01]
    return [
        (
            rng.standard_normal((n_out, n_in), np.float32) * np.float32(gain / n_in**0.5),
            np.zeros(n_out, np.float32),
        )
        for n_in, n_out, gain in zip(sizes[:-1], sizes[1:], gains, strict=True)
    ]


class Network:
    """`layers` learn. `basis` is a fixed matrix that the last one's outputs are multiplied by."""

    def __init__(
        self, layers: Sequence[Layer], centre: Vector, basis: Matrix | None = None
    ) -> None:
        fixed = [] if basis is None else [(basis.T, np.zeros(basis.shape[1], np.float32))]
        sizes = [layers[0][0].shape[1], *(len(bias) for _, bias in [*layers, *fixed])]
        widths = -(-np.array(sizes) // STRIP) * STRIP
        ends = np.cumsum((widths[:-1] + 1) * widths[1:])
        rows = (aligned_zeros(width)[None] for width in widths[:2])
        both = aligned_zeros(2 * ends[-1]).reshape(2, -1)
        self.weights = Weights(widths, len(layers) - 1, *both, *rows)
        self.weights.centre[0, : len(centre)], self.n_inputs = centre, len(centre)
        self._shapes = [weight.shape for weight, _ in layers]
        places = _places(sizes, widths)
        self.weights.values[places] = _flat([*layers, *fixed])
        self._learned = places[: len(_flat(layers))]
        self._moments = np.zeros((2, ends[len(layers) - 1]), np.float32)
        self._n_steps = np.zeros(1, np.int64)
        self._scratch_size = int(BLOCK * widths.sum() + widths[-1])
        _derive(self.weights)

    def new_scratch(self) -> Vector:
        """Room for one block's values at every depth, and a spare row at the end."""
        return aligned_zeros(self._scratch_size)

    def adam(self, learning_rate: float, max_norm: float) -> Adam:
        """The network's own optimiser, with these settings."""
        return Adam(self._moments, self._n_steps, float(learning_rate), float(max_norm))

    def layers(self) -> list[Layer]:
        """Copies of the weights and biases that learn."""
        sizes = [size for n_out, n_in in self._shapes for size in (n_out * n_in, n_out)]
        parts = np.split(self.weights.values[self._learned], np.cumsum(sizes))
        return [(parts[2 * i].reshape(s), parts[2 * i + 1]) for i, s in enumerate(self._shapes)]

    @property
    def centre(self) -> Vector:
        """A view. A change to it holds from the next `load_state_dict`."""
        return self.weights.centre[0, : self.n_inputs]

    def start_over(self, layers: Sequence[Layer]) -> None:
        self.load_state_dict({"weights": _flat(layers), "optimizer": {}})

    def state_dict(self) -> dict[str, Any]:
        """Copies without the padding: each layer's (outputs, inputs) matrix, and then its bias."""
        moments = dict(zip(_MOMENTS, self._moments[:, self._learned], strict=True))
        optimizer = {"step": np.array(self._n_steps[0]), **moments}
        return {"weights": self.weights.values[self._learned], "optimizer": optimizer}

    def load_state_dict(self, state: Mapping[str, Any]) -> None:
        self.weights.values[self._learned] = state["weights"]
        self._n_steps[0] = int(state["optimizer"].get("step", 0))
        for moment, name in zip(self._moments, _MOMENTS, strict=True):
            moment[self._learned] = state["optimizer"].get(name, 0)
        _derive(self.weights)


def _flat(layers: Sequence[Layer]) -> Vector:
    return np.concatenate([array.ravel() for layer in layers for array in layer], dtype=np.float32)


def _places(sizes: Sequence[int], widths: NDArray[np.int64]) -> NDArray[np.int64]:
    """Where each entry of `_flat` lies among the padded values."""
    places, start = [], 0
    for i, (n_in, n_out) in enumerate(pairwise(sizes)):
        padded = start + np.arange((widths[i] + 1) * widths[i + 1]).reshape(-1, widths[i + 1])
        places += [padded[:n_in, :n_out].T.ravel(), padded[-1, :n_out]]
        start += padded.size
    return np.concatenate(places)


@accessor
def rows_at(weights: Weights, scratch: Vector, depth: int, n_rows: int) -> Matrix:
    """A block's values after `depth` layers."""
    start, width = 0, weights.widths[depth]
    for shallower in range(depth):
        start += BLOCK * weights.widths[shallower]
    return scratch[start : start + n_rows * width].reshape(n_rows, width)


@accessor
def _layer(weights: Weights, flat: Vector, i: int) -> tuple[Matrix, Matrix]:
    """The matrix of layer `i`, and its bias as one row."""
    widths, start = weights.widths, 0
    for earlier in range(i):
        start += (widths[earlier] + 1) * widths[earlier + 1]
    n_in, n_out = widths[i], widths[i + 1]
    both = flat[start : start + (n_in + 1) * n_out].reshape(n_in + 1, n_out)
    return both[:n_in], both[n_in:]


@vector_kernel
def forward(weights: Weights, values: Vector, n_rows: int) -> None:
    """Fill the scratch `values` from the inputs at its depth 0."""
    for i in range(len(weights.widths) - 1):
        x, y = rows_at(weights, values, i, n_rows), rows_at(weights, values, i + 1, n_rows)
        matrix, bias = _layer(weights, weights.values, i)
        floor = np.float32(0) if i < weights.n_hidden else _NO_FLOOR
        set_product(x, matrix, bias if i else weights.first_bias, floor, y)


@vector_kernel
def backward(weights: Weights, values: Vector, errors: Vector, n_rows: int, out: Vector) -> None:
    """Add a block's gradient to `out`, given that in its outputs at the end of `errors`."""
    for i in range(len(weights.widths) - 2, -1, -1):
        x, error = rows_at(weights, values, i, n_rows), rows_at(weights, errors, i + 1, n_rows)
        matrix, bias = _layer(weights, out, i)
        add_outer_products(x, error, matrix, bias)
        if i:
            earlier = rows_at(weights, errors, i, n_rows)
            transposed = _layer(weights, weights.transposed, i)[0].reshape(matrix.shape[::-1])
            zeros = _layer(weights, weights.transposed, i - 1)[1]
            set_product(error, transposed, zeros, _NO_FLOOR, earlier)
            units, passed = x.reshape(x.size), earlier.reshape(x.size)
            for j in range(len(units) if i <= weights.n_hidden else 0):
                passed[j] *= np.float32(units[j] > 0)


@vector_kernel
def take_step(weights: Weights, adam: Adam, total: Vector, n_rows: int) -> None:
    """Take a step down the gradient that `backward` has summed over `n_rows`."""
    adam.n_steps[0] += 1
    size = adam.learning_rate / (1 - _MEAN_DECAY ** adam.n_steps[0])
    unbias = 1 / (1 - _SQUARE_DECAY ** adam.n_steps[0])
    values, means, squares, squared = weights.values, adam.moments[0], adam.moments[1], 0.0
    matrix, bias = _layer(weights, total, 0)
    for k in range(len(matrix)):
        for j in range(matrix.shape[1]):
            matrix[k, j] -= weights.centre[0, k] * bias[0, j]
    for j in range(len(means)):
        squared += np.float64(total[j]) * total[j]
    scale = np.float32(adam.max_norm / max(np.sqrt(squared), n_rows * adam.max_norm))
    for j in range(len(means)):
        slope = total[j] * scale
        mean = means[j] + np.float32(1 - _MEAN_DECAY) * (slope - means[j])
        square = squares[j] + np.float32(1 - _SQUARE_DECAY) * (slope * slope - squares[j])
        spread = np.sqrt(square * np.float32(unbias)) + np.float32(_EPSILON)
        values[j] -= np.float32(size) * mean / spread
        means[j] = mean * np.float32(abs(mean) > _NEGLIGIBLE)
        squares[j] = square * np.float32(square > _NEGLIGIBLE)
    _derive(weights)


@vector_kernel
def _derive(weights: Weights) -> None:
    """Bring `first_bias` and `transposed` up to date."""
    matrix, bias = _layer(weights, weights.values, 0)
    zeros = _layer(weights, weights.transposed, 0)[1]
    set_product(weights.centre, matrix, zeros, _NO_FLOOR, weights.first_bias)
    for j in range(bias.shape[1]):
        weights.first_bias[0, j] = bias[0, j] - weights.first_bias[0, j]
    for i in range(1, len(weights.widths) - 1):  # no error is passed back through the first
        matrix = _layer(weights, weights.values, i)[0]
        transposed = _layer(weights, weights.transposed, i)[0].reshape(matrix.shape[::-1])
        for j in range(len(transposed)):
            for k in range(len(matrix)):
                transposed[j, k] = matrix[k, j]
