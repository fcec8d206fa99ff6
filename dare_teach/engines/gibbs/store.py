"""Where the draws are kept, within a budget of memory, and how many are wanted."""

import numpy as np

from dare_teach.engines.gibbs.chain import row_length, sweep_cost
from dare_teach.engines.gibbs.state import Data

SWEEPS_PER_DRAW = 2  # where the caller sets the number of draws
MEMORY = 400_000_000  # bytes for the stored draws of all chains
# Left to itself, a chain stops at about MAX_WORK / sweep_cost sweeps, but within these bounds:
MAX_WORK, FEWEST, MOST = 1e10, 2_000, 64_000


class Store:
    """Each chain has ``filled`` rows. It is to go on to ``target``, with ``thin`` sweeps a row."""

    def __init__(self, data: Data, chains: int, draws: int | None) -> None:
        cost, room = sweep_cost(data), max(16, MEMORY // (4 * chains * row_length(data)))
        self.cramped, self.filled, self.cap = room < 1000, 0, 0
        if draws:
            size = self.target = min(room, draws)
            self.thin = -(-draws * SWEEPS_PER_DRAW // size)
        else:
            size = min(room, 1000) // 2 * 2
            self.target = size if cost < 10_000 else size // 2  # small fits can afford more
            self.thin = max(int(np.clip(10_000 // cost, 1, 4)), 500 // self.target)
            if chains > 1:  # one chain can never be shown to have converged
                self.cap = np.clip(MAX_WORK // cost, FEWEST, MOST)
        self.rows = np.empty((chains, size, row_length(data)), np.float32)

    @property
    def sweeps(self) -> int:
        return self.target * self.thin

    def grow(self) -> None:
        """Ask for some more. If full, drop every other draw, and carry on twice as thinly."""
        size, self.filled = self.rows.shape[1], self.target
        if self.filled == size:
            for rows in self.rows:
                rows[: size // 2] = rows[1::2]
            self.filled, self.thin = size // 2, self.thin * 2
        self.target = min(size, self.filled + max(1, size // 10))
