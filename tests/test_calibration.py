"""A quick simulation-based calibration of the gibbs engine, and proof that it can fail."""

from copy import deepcopy
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from numba import njit
from scipy import stats

from benchmarks.calibration import (
    DESIGNS,
    KEPT,
    PLAIN,
    TRUST,
    as_responses,
    calibrate,
    draw_answers,
    draw_truth,
    limit,
    z_scores,
)
from dare_teach.engines.gibbs.data import MANY, make_data
from dare_teach.engines.gibbs.hamilton import (
    ALPHA_STEP,
    HELD,
    SIGMA_PACE,
    STEP,
    STRETCH_STEP,
    glide,
)
from dare_teach.engines.gibbs.jumps import jump
from dare_teach.engines.gibbs.lattice import lay_lattice
from dare_teach.engines.gibbs.offers import draw_keys, try_offers
from dare_teach.engines.gibbs.population import draw_population, shift, stretch, walk_alpha
from dare_teach.engines.gibbs.state import make_room, make_state
from dare_teach.engines.gibbs.tuning import first_path
from dare_teach.engines.starts import starting_values
from dare_teach.fitting import make_problem
from dare_teach.seeds import shifted

EXAMS = {"small": 150, "crowded": 60}


@pytest.mark.parametrize("design", DESIGNS)
@pytest.mark.parametrize("model", PLAIN)
def test_ranks_are_uniform_and_key_probabilities_are_honest(model, design):
    z = z_scores(*calibrate(PLAIN[model], DESIGNS[design], EXAMS[design]))
    assert (z.abs() < limit(len(z), false_alarms=0.0002)).all(), z


def test_one_design_has_enough_answers_for_the_jumps():
    answers = [design.people * (1 - design.blanks) for design in DESIGNS.values()]
    assert min(answers) < MANY < max(answers)


def test_calibration_fails_when_the_fit_has_another_ceiling():
    wrong = replace(PLAIN["dare"], ceiling=1.5)
    z = z_scores(*calibrate(PLAIN["dare"], DESIGNS["small"], 100, fitted=wrong))
    assert z.abs().max() > limit(len(z)), z


@pytest.mark.parametrize(
    ("mean", "sd", "flattery", "expected"),
    [(0, 1, 0, []), (0.4, 1, 0, ["x: lean"]), (0, 0.6, 0, ["x: ends"]), (0, 1, 0.1, ["key"])],
)
def test_each_score_finds_its_own_kind_of_fault(mean, sd, flattery, expected):
    rng = np.random.default_rng(0)
    ranks = (rng.normal(mean, sd, (400, KEPT)) < rng.normal(size=(400, 1))).sum(axis=1)
    chance = rng.uniform(0.3, 0.9, (400, 6))
    z = z_scores(pd.DataFrame({"x": ranks}), chance + flattery, rng.random((400, 6)) < chance)
    assert list(z.index[z.abs() > limit(len(z))]) == expected


# In a whole sweep, the sound moves can undo a small fault in another. So each is also tried alone.
COMPILED = ["glide", "offers", "population", "shift", "stretch", "alpha"]
MOVES = [*COMPILED, "jump"]


@njit(error_model="numpy")
def repeat_compiled(move, data, s, room, path, lattice, rng):
    for _ in range(10):
        try_offers(data, s, room, lattice, rng)  # with no turns, this only works out the evidence
        if move == 0:
            glide(data, s, room, path, rng, 0.0)
        elif move == 2:
            draw_population(data, s, rng)
        elif move == 3:
            shift(data, s, rng)
        elif move == 4:
            stretch(data, s, room, path.settings, rng, 0.0)
        elif move == 5:
            walk_alpha(data, s, room, path.settings, rng, 0.0)
        if move < 2:
            draw_keys(s, rng)


def repeat(name, data, s, room, path, lattice, rng):
    if name in COMPILED:
        data = data._replace(turns=2 if name == "offers" else 0)
        repeat_compiled(COMPILED.index(name), data, s, room, path, lattice, rng)
        return
    for _ in range(3):
        jump(data, s, rng)


def summarise(s):
    x = np.array([*s.population, s.ability[0], *s.items[:, 0], s.key[0] == 0])
    return np.concatenate([x, np.abs(x), [s.ability.std(), *s.items.mean(1), *s.items.std(1)]])


def any_path(problem, data, rng):
    """Whatever warm-up learns, the moves must be right."""
    path = first_path(problem, data)
    path.settings[STEP] = 0.2
    path.momentum[:] = rng.normal(size=len(path.momentum))  # which is part of the state
    path.settings[[STRETCH_STEP, ALPHA_STEP]] *= rng.choice([-1, 1], 2)  # as are these directions
    path.settings[[HELD, SIGMA_PACE]] = 0.5, 1.2
    path.sketch[2:] = rng.normal(0, 0.3, path.sketch[2:].shape)
    path.shear[0] = rng.normal(0, 0.2, len(data.lured))
    path.shared_scale[:] += np.tril(rng.normal(0, 0.05, (4, 4)), -1)
    return path


@pytest.mark.parametrize("design", DESIGNS.values(), ids=DESIGNS)
def test_each_move_alone_keeps_the_posterior(design):
    """The truth is a posterior draw. If a move keeps it one, then nothing drifts on average."""
    model, rng = PLAIN["lure"], np.random.default_rng(shifted(0))
    changes = {name: [] for name in MOVES if name != "jump" or design.people > MANY}
    for _ in range(1000):
        truth, shares = draw_truth(model, design, rng)
        responses = as_responses(draw_answers(truth, shares, design, rng), design)
        problem = make_problem(responses.with_key({0: 0}), TRUST)
        data = make_data(problem, model)
        raw_slope = (truth["discrimination"] ** -2 - model.ceiling**-2).clip(1e-15) ** -0.5
        start = make_state(problem, data, truth | {"discrimination": raw_slope})
        room, path = make_room(data, design.people), any_path(problem, data, rng)
        lattice = lay_lattice(data, make_state(problem, data, starting_values(problem, model, rng)))
        for name in changes:
            s = deepcopy(start)
            repeat(name, data, s, room, path, lattice, rng)
            changes[name].append(summarise(s) - summarise(start))
    z = pd.DataFrame({name: np.mean(x, 0) / (stats.sem(x) + 1e-9) for name, x in changes.items()})
    assert all(np.any(x, axis=1).mean() > 0.5 for x in changes.values()), "a move never moves"
    assert (z.abs().max() < limit(z.size, false_alarms=0.0002)).all(), z.abs().max()
