"""The likelihood and its gradient, with the key summed out. Nearly all the time goes here.

Each answer counts as right or wrong: how the wrong ones split among the options is in
``State.log_split``. The loops are kept small and free of branches, so that each takes many answers
at once.
"""

import numpy as np

from dare_teach.engines.gibbs.arithmetic import ONE, ZERO, clip, exp, f32, log, normal
from dare_teach.engines.gibbs.compiling import fast, one_copy
from dare_teach.engines.gibbs.data import Data
from dare_teach.engines.gibbs.state import DIFFICULTY, LOG_SLOPE, LOGIT_GUESS, Room

SLOPE, INTERCEPT, MISSES = 0, 1, 2  # the rows of `Room.curves`, and the first of `for_bundles`
IF_RIGHT, IF_WRONG, IS_KEY, SPARE = 3, 4, 5, 6  # the other rows of `Room.for_bundles`
ABILITY, ODDS, HAZARD = 0, 1, 2  # the layers of `Room.for_answers`


@fast
def slope_from(log_slope: f32, wobble: f32) -> f32:
    """``model.under_ceiling``, from the log of the raw slope."""
    return ONE / np.sqrt(exp(f32(-2) * log_slope) + wobble)


@fast
def loading_of(slope: f32) -> f32:
    """Difficulty times this is the item's *threshold*: Phi(-threshold) of all people know it."""
    return slope / np.sqrt(ONE + slope * slope)


@fast
def chance_wrong(guessing: f32, misses: f32) -> f32:
    """A person must guess, and then miss. Neither outcome is ever quite certain."""
    return guessing * clip(misses, f32(1e-9), f32(1 - 1e-6))


@fast
def set_curves(data: Data, room: Room, items: np.ndarray) -> None:
    """Make these the items that ``log_likelihood`` will evaluate."""
    curves, wobble = room.curves, f32(data.wobble)
    for j in range(items.shape[1]):
        slope = slope_from(f32(items[LOG_SLOPE, j]), wobble)
        curves[SLOPE, j] = slope
        curves[INTERCEPT, j] = slope * f32(items[DIFFICULTY, j])
        curves[MISSES, j] = ONE / (ONE + exp(f32(items[LOGIT_GUESS, j])))


@one_copy
def log_likelihood(data: Data, room: Room, log_split: np.ndarray, with_gradient: bool) -> float:
    """Of ``room.ability`` and ``room.curves``. It fills by_key, evidence and key_chance too."""
    for i in range(len(room.ability)):
        room.ability_gradient[i] = ZERO
    whole = 0.0
    for block in range(len(data.first_item) - 1):
        weigh_answers(data, room, block)
        whole += sum_out_keys(data, room, log_split, block)
        if with_gradient:
            add_gradient(data, room, block)
    return whole


@fast
def weigh_answers(data: Data, room: Room, block: int) -> None:
    """Each bundle's log-likelihood if its answer is right, and if it is wrong."""
    answers, bundles = room.for_answers, room.for_bundles
    first = data.first_bundle[block]
    n_bundles = data.first_bundle[block + 1] - first
    for b in range(n_bundles):
        j = data.bundle_item[first + b]
        bundles[SLOPE, b] = room.curves[SLOPE, j]
        bundles[INTERCEPT, b] = room.curves[INTERCEPT, j]
        bundles[MISSES, b] = room.curves[MISSES, j]
        bundles[IF_RIGHT, b] = bundles[IF_WRONG, b] = ZERO

    for n in range(len(data.person)):
        for b in range(n_bundles):
            answers[ABILITY, n, b] = room.ability[data.person[n, first + b]]
        for b in range(n_bundles):
            z = bundles[SLOPE, b] * answers[ABILITY, n, b] - bundles[INTERCEPT, b]
            guessing, density = normal(z)
            lean = data.lean[n, first + b]
            wrong = chance_wrong(guessing, bundles[MISSES, b] * lean)
            bundles[SPARE, b] = wrong
            answers[ODDS, n, b] = wrong / (ONE - wrong)  # the gradient needs these two
            answers[HAZARD, n, b] = (density if lean > ZERO else ZERO) / guessing
        for b in range(n_bundles):
            filled = ONE if answers[HAZARD, n, b] > ZERO else ZERO
            bundles[IF_RIGHT, b] += filled * log(ONE - bundles[SPARE, b])
            bundles[IF_WRONG, b] += filled * log(bundles[SPARE, b])


@fast
def sum_out_keys(data: Data, room: Room, log_split: np.ndarray, block: int) -> float:
    """Each item's evidence is the log of a sum over its keys. The largest term is set aside."""
    by_key, evidence, chance = room.by_key, room.evidence, room.key_chance
    bundles, largest, total = room.for_bundles, room.for_items[0], room.for_items[1]
    first, start, stop = (
        data.first_bundle[block],
        data.first_item[block],
        data.first_item[block + 1],
    )

    # Count every answer as wrong. Then, for each possible key, put right those that chose it.
    for k in range(len(by_key)):
        for j in range(start, stop):
            by_key[k, j] = data.log_key_prior[k, j] + log_split[k, j]
    for j in range(start, stop):
        evidence[j], largest[j], total[j] = 0.0, -np.inf, ZERO
    for b in range(data.first_bundle[block + 1] - first):
        j = data.bundle_item[first + b]
        evidence[j] += bundles[IF_WRONG, b]
        by_key[data.bundle_option[first + b], j] += bundles[IF_RIGHT, b] - bundles[IF_WRONG, b]

    for k in range(len(by_key)):
        for j in range(start, stop):
            term = f32(by_key[k, j])
            largest[j] = term if term > largest[j] else largest[j]
    for k in range(len(by_key)):
        for j in range(start, stop):
            gap = f32(by_key[k, j] - largest[j])
            chance[k, j] = exp(gap) if gap > f32(-20) else ZERO
            total[j] += chance[k, j]
    for k in range(len(by_key)):
        for j in range(start, stop):
            chance[k, j] /= total[j]
    whole = 0.0
    for j in range(start, stop):
        evidence[j] += np.float64(largest[j]) + log(total[j])
        whole += evidence[j]
    return whole


@fast
def add_gradient(data: Data, room: Room, block: int) -> None:
    """The block's gradient in ability, slope, intercept and log(misses)."""
    answers, bundles = room.for_answers, room.for_bundles
    by_slope, by_intercept, by_misses = bundles[IF_RIGHT], bundles[IF_WRONG], bundles[SPARE]
    first = data.first_bundle[block]
    n_bundles = data.first_bundle[block + 1] - first
    for b in range(n_bundles):
        k, j = data.bundle_option[first + b], data.bundle_item[first + b]
        bundles[IS_KEY, b] = room.key_chance[k, j]
        by_slope[b] = by_intercept[b] = by_misses[b] = ZERO

    by_ability = bundles[INTERCEPT]  # that row is free by now
    for n in range(len(data.person)):
        for b in range(n_bundles):
            # As log(wrong) rises by 1, a wrong answer gains 1, and a right one loses the odds.
            is_key = bundles[IS_KEY, b]
            by_log_wrong = ONE - is_key - is_key * answers[ODDS, n, b]
            by_z = -by_log_wrong * answers[HAZARD, n, b]
            by_misses[b] += by_log_wrong if answers[HAZARD, n, b] > ZERO else ZERO
            by_slope[b] += by_z * answers[ABILITY, n, b]
            by_intercept[b] -= by_z
            by_ability[b] = by_z * bundles[SLOPE, b]
        for b in range(n_bundles):
            room.ability_gradient[data.person[n, first + b]] += by_ability[b]

    total = room.curve_gradient
    for j in range(data.first_item[block], data.first_item[block + 1]):
        total[SLOPE, j] = total[INTERCEPT, j] = total[MISSES, j] = ZERO
    for b in range(n_bundles):
        j = data.bundle_item[first + b]
        total[SLOPE, j] += by_slope[b]
        total[INTERCEPT, j] += by_intercept[b]
        total[MISSES, j] += by_misses[b]
