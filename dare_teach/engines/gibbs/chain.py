"""One chain: warm it up, then fill its share of the draws."""

import math
from collections.abc import Callable
from copy import deepcopy

import numpy as np

from dare_teach.engines import Problem, Values
from dare_teach.engines.gibbs import tuning
from dare_teach.engines.gibbs.data import MANY, Data, pass_cost
from dare_teach.engines.gibbs.hamilton import N_STEPS
from dare_teach.engines.gibbs.jumps import jump
from dare_teach.engines.gibbs.lattice import lay_lattice, no_lattice
from dare_teach.engines.gibbs.state import ALPHA, NAMES, State, make_room, make_state
from dare_teach.engines.gibbs.sweep import advance

BURST = 50_000_000  # answers to pass over between looks at the progress bar, and at Ctrl-C
JUMP_OVERHEAD = 100_000  # what NumPy's many small calls add to a jump, counted in answers
NO_ROWS = np.empty((0, 0), np.float32)


def fits_far_better(one: State, other: State) -> bool:
    """Whether the gap in log-likelihood is well beyond its changes from one draw to the next."""
    noise = np.sqrt(one.ability.size + one.items.size)
    return bool(one.evidence.sum() > other.evidence.sum() + 4 * noise)


class Chain:
    """A state and its random stream. ``tick`` hears of every burst of sweeps."""

    def __init__(
        self,
        problem: Problem,
        data: Data,
        start: Values,
        seed: int,
        tick: Callable[[int], None],
    ) -> None:
        self.data, self.tick = data, tick
        self.state = make_state(problem, data, start)
        self.room = make_room(data, problem.n_people)
        self.path = tuning.first_path(problem, data)
        self.first_items = self.state.items.copy()
        self.first_population = self.state.population.copy()
        self.first_path = deepcopy(self.path)
        self.rng = np.random.default_rng(seed)
        self.lattice = no_lattice(data)
        self.jump_every = 0  # sweeps, or 0 for never
        self.sweeps_done = 0
        self.trace: list[np.ndarray] = []  # the population after each sweep

    @property
    def sweep_cost(self) -> float:
        """Roughly the work in one sweep, counted in answers."""
        return (4 + N_STEPS) * pass_cost(self.data)

    def sweeps_between_jumps(self) -> int:
        """So many that jumps take about a fifth of the time."""
        if self.data.answered.mean() > 3000:  # such thin ridges leave most of the work to the jumps
            return 3
        jump_cost = JUMP_OVERHEAD + 30 * pass_cost(self.data)
        return math.ceil(4 * jump_cost / self.sweep_cost)

    def burst(self, sweeps: int, rate: float = 0.0, rows: np.ndarray = NO_ROWS) -> None:
        """Make one call to the compiled code, and after it a jump, if one fell due."""
        trace, tuned = np.empty((sweeps, len(NAMES))), (self.path, self.lattice)
        advance(self.data, self.state, self.room, *tuned, self.rng, rate, trace, rows)
        self.trace.append(trace)
        self.sweeps_done += sweeps
        if self.jump_every and self.sweeps_done % self.jump_every < sweeps:
            jump(self.data, self.state, self.rng)
        self.tick(sweeps)

    def longest_burst(self) -> int:
        return int(np.clip(BURST / self.sweep_cost, 1, self.jump_every or 1000))

    def run(self, sweeps: int, rate: float = 0.0) -> None:
        """Sweep, and keep no draws."""
        while sweeps > 0:
            now = min(sweeps, self.longest_burst())
            self.burst(now, rate)
            sweeps -= now

    def fill(self, rows: np.ndarray, thin: int) -> None:
        """Sweep, and keep the state after every ``thin`` sweeps."""
        together = self.longest_burst() // thin
        if together:
            for first in range(0, len(rows), together):
                block = rows[first : first + together]
                self.burst(thin * len(block), rows=block)
        else:
            for n in range(len(rows)):
                self.run(thin - 1)
                self.burst(1, rows=rows[n : n + 1])

    def face_the_right_way(self, sweeps: int) -> None:
        """Try the mirror image too, in which the weak seem able and their mistakes seem the key.

        On a large test no move leads from one to the other, and the mirror fits far worse. Where
        the two are close, the chain keeps its own start, so that a real doubt stays in sight.
        """
        own, mirror = self.state, deepcopy(self.state)
        mirror.ability[:] = -own.ability
        mirror.items[:] = self.first_items
        mirror.population[:ALPHA] = self.first_population[:ALPHA]
        self.state, own_path = mirror, self.path
        self.path = deepcopy(self.first_path)
        self.run(sweeps, rate=0.8)
        if not fits_far_better(mirror, own):
            self.state, self.path = own, own_path

    def catch_up(self, leader: Chain, sweeps: int) -> None:
        """If this chain fits far worse than the leader, go on from a copy of the leader's state."""
        if fits_far_better(leader.state, self.state):
            self.state, self.path = deepcopy((leader.state, leader.path))
            self.lattice = leader.lattice
            self.run(sweeps)  # so that the two drift apart again
            self.state.key_total[:] = 0
            self.trace.clear()

    def stage(self, sweeps: int, rate: float, redraw_sketch: bool) -> None:
        """Sweep for a while, and then tune the paths to what was seen."""
        tuning.forget_notes(self.path)
        self.run(sweeps, rate)
        if sweeps >= 4:
            tuning.learn_scales(self.data, self.path, sweeps, redraw_sketch)
        tuning.learn_paces(self.data, self.state, self.path)

    def jump_greedily(self) -> None:
        """Head straight for the peaks of the crowded items, if there are any."""
        if self.data.answered.max() >= MANY:
            self.jump_every = self.sweeps_between_jumps()
            jump(self.data, self.state, self.rng, greedy=True)

    def warm_up(self, sweeps: int) -> None:
        """Find the posterior, and tune the moves, ever more finely. Then they stay fixed."""

        def part(share: float) -> int:
            return round(share * sweeps)

        self.run(part(0.06), rate=0.8)
        self.stage(part(0.08), rate=0.8, redraw_sketch=True)
        self.face_the_right_way(part(0.06))
        self.stage(part(0.1), rate=0.6, redraw_sketch=True)
        self.face_the_right_way(part(0.06))  # again, as the chain may only now have chosen a side
        self.jump_greedily()
        self.stage(part(0.1), rate=0.6, redraw_sketch=True)
        self.jump_greedily()
        self.stage(part(0.2), rate=0.4, redraw_sketch=True)
        self.jump_greedily()
        self.stage(part(0.24), rate=0.3, redraw_sketch=False)
        if sweeps >= 50:  # a hasty fit would not repay the work
            self.lattice = lay_lattice(self.data, self.state)
        self.run(part(0.1), rate=0.15)
        self.state.key_total[:] = 0
        self.trace.clear()
