"""One pass over a rollout, a minibatch at a time, in any number of threads with the same result.

Each minibatch is cut into shards, whose number depends on its size alone. Any thread may work out
a shard's gradient. The leader then adds them up in their order, and takes the step.
"""

from typing import NamedTuple

import numpy as np

from econ_env.core import streams, team
from econ_env.core.jit import kernel, vector_kernel
from econ_env.learning.agents import Agents
from econ_env.learning.loss import Loss, Rows, write_gradient
from econ_env.learning.matrices import Matrix, aligned_zeros
from econ_env.learning.network import Adam, Network, Vector, take_step

_ROWS_PER_SHARD, _MAX_SHARDS = 256, 16  # smaller shards would cost one thread more than they save
_MAX_GRADIENT_BYTES = 500_000_000


class _Epoch(NamedTuple):
    rows: Rows  # one minibatch after another, each in ascending order, which loads faster
    edges: Rows  # where each minibatch starts in `rows`, and where the last one ends
    gradients: Matrix  # one for each shard of a minibatch


class Descent:
    """Improves a network from minibatches of up to `batch_size` rows."""

    def __init__(self, network: Network, batch_size: int) -> None:
        self._network, self._batch_size = network, batch_size
        n_weights = len(network.weights.values)
        most = min(_MAX_SHARDS, max(1, _MAX_GRADIENT_BYTES // network.weights.values.nbytes))
        n_shards = min(-(-batch_size // _ROWS_PER_SHARD), most)
        self._gradients = aligned_zeros(n_shards * n_weights).reshape(n_shards, n_weights)
        self._scratches: list[tuple[Vector, Vector]] = []  # two for each thread

    def run_epoch(
        self, agents: Agents, loss: Loss, counted: Rows, adam: Adam, seed: int, n_threads: int
    ) -> None:
        """Learn once from each of the `counted` rows. `seed` deals them into minibatches."""
        epoch = self._new_epoch(counted, seed)
        n_shards = len(epoch.gradients)
        n_threads = min(n_threads, n_shards)
        while len(self._scratches) < n_threads:
            self._scratches.append((self._network.new_scratch(), self._network.new_scratch()))

        def work(board: team.Board, thread: int) -> bool:
            return _work(agents, loss, adam, epoch, board, thread == 0, *self._scratches[thread])

        team.work_together(work, n_threads, n_shards)

    def _new_epoch(self, counted: Rows, seed: int) -> _Epoch:
        n_batches = -(-len(counted) // self._batch_size)
        n_shards = -(-len(counted) // (n_batches * _ROWS_PER_SHARD))
        edges = np.arange(n_batches + 1) * len(counted) // n_batches
        epoch = _Epoch(np.empty_like(counted), edges, self._gradients[:n_shards])
        stream = np.array([seed], np.uint64)
        _deal(counted, stream, np.empty_like(counted), edges.copy(), epoch.rows)
        return epoch


@kernel
def _deal(counted: Rows, stream: streams.Streams, batches: Rows, places: Rows, out: Rows) -> None:
    """Deal the rows into minibatches at random. `places` starts as their edges, and is used up."""
    for batch in range(len(places) - 1):
        for i in range(places[batch], places[batch + 1]):  # Fisher and Yates's shuffle
            other = int(streams.uniform(stream, 0) * (i + 1))
            batches[i] = batches[other]
            batches[other] = batch
    for i in range(len(counted)):
        out[places[batches[i]]] = counted[i]
        places[batches[i]] += 1


@vector_kernel
def _work(
    agents: Agents,
    loss: Loss,
    adam: Adam,
    epoch: _Epoch,
    board: team.Board,
    is_leader: bool,
    values: Vector,
    errors: Vector,
) -> bool:
    """Work on the epoch, a shard being a task. Returns whether this thread's part is over."""
    n_shards, n_batches = len(epoch.gradients), len(epoch.edges) - 1
    n_idle_looks = 0
    while n_idle_looks < team.PATIENCE:
        n_idle_looks += 1
        task = team.take_task(board)
        if task != team.NO_TASK:
            batch, shard = divmod(task, n_shards)
            rows = epoch.rows[epoch.edges[batch] : epoch.edges[batch + 1]]
            own = rows[len(rows) * shard // n_shards : len(rows) * (shard + 1) // n_shards]
            write_gradient(agents, loss, own, values, errors, epoch.gradients[shard])
            team.finish_task(board)
            n_idle_looks = 0
        elif is_leader and team.is_round_over(board):
            batch = team.n_taken(board) // n_shards - 1
            _add_to_first(epoch.gradients)
            n_rows = epoch.edges[batch + 1] - epoch.edges[batch]
            take_step(agents.weights, adam, epoch.gradients[0], n_rows)
            if batch + 1 == n_batches:
                return True
            team.open_round(board, n_shards)
        elif not is_leader and team.n_taken(board) == n_batches * n_shards:
            return True
    return False


@vector_kernel
def _add_to_first(gradients: Matrix) -> None:
    total = gradients[0]
    for shard in range(1, len(gradients)):
        gradient = gradients[shard]
        for j in range(len(total)):
            total[j] += gradient[j]
