"""Moves that offer each item a new curve, and that draw the key.

A path cannot cross from one key's peak to another's, and is slow on the long flat tail where
nearly everybody knows an item, or nobody does. An offer can land anywhere. Given the people, items
are independent, so one pass over the answers judges an offer to each, with its key summed out.
"""

from numpy.random import Generator

from dare_teach.engines.gibbs.compiling import jit
from dare_teach.engines.gibbs.data import Data
from dare_teach.engines.gibbs.item_curve import curve_of, draw_item, put_curve
from dare_teach.engines.gibbs.lattice import Lattice, hop
from dare_teach.engines.gibbs.likelihood import log_likelihood, set_curves
from dare_teach.engines.gibbs.metropolis import accept, overwrite, pick
from dare_teach.engines.gibbs.population import draw_population
from dare_teach.engines.gibbs.priors import MAX_LOG_SLOPE
from dare_teach.engines.gibbs.state import DIFFICULTY, LOG_SLOPE, Room, State


@jit
def try_offers(data: Data, s: State, room: Room, lattice: Lattice, rng: Generator) -> None:
    """Turn 0 offers each item its present curve, which brings ``s.evidence`` up to date."""
    overwrite(room.ability, s.ability)
    for turn in range(data.turns + 1):
        make_offers(data, s, room, lattice, turn, rng)
        set_curves(data, room, room.proposed)
        log_likelihood(data, room, s.log_split, False)
        judge_offers(s, room, turn, rng)
        count_keys(s)
        if turn > 0:  # the population can follow the items only a little way each time
            draw_population(data, s, rng)


@jit
def make_offers(
    data: Data, s: State, room: Room, lattice: Lattice, turn: int, rng: Generator
) -> None:
    """Fill ``room.proposed`` and ``room.log_ratio``, with the kind of offer that suits an item."""
    new, gain = room.proposed, room.log_ratio
    for j in range(len(s.key)):
        for row in range(3):
            new[row, j] = s.items[row, j]
        gain[j] = 0.0
        if turn > 1 and lattice.row[j] >= 0:
            curve, gain[j] = hop(data, s, lattice, j, curve_of(data, s.items, j), rng)
            put_curve(data, new, j, curve)
        elif turn > 0:  # a draw from the prior, which then cancels from the ratio
            new[LOG_SLOPE, j], new[DIFFICULTY, j] = draw_item(s.population, rng)


@jit
def judge_offers(s: State, room: Room, turn: int, rng: Generator) -> None:
    for j in range(len(s.key)):
        gain = room.log_ratio[j] + room.evidence[j] - s.evidence[j]
        if turn == 0 or (abs(room.proposed[LOG_SLOPE, j]) < MAX_LOG_SLOPE and accept(gain, rng)):
            for row in range(3):
                s.items[row, j] = room.proposed[row, j]
            s.evidence[j] = room.evidence[j]
            for k in range(len(s.key_chance)):
                s.key_chance[k, j] = room.key_chance[k, j]


@jit
def count_keys(s: State) -> None:
    """Add the key's present probabilities to their total."""
    for k in range(len(s.key_chance)):
        for j in range(len(s.key)):
            s.key_total[k, j] += s.key_chance[k, j]


@jit
def draw_keys(s: State, rng: Generator) -> None:
    """Draw each key from the probabilities that the last move left."""
    for j in range(len(s.key)):
        s.key[j] = pick(s.key_chance[:, j], rng)
