"""A quick simulation-based calibration of the gibbs engine, and proof that it can fail."""

import shutil
import subprocess
import sys
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from numba import njit
from scipy import stats

from benchmarks.calibration import (
    DESIGNS,
    KEPT,
    TRUST,
    as_responses,
    calibrate,
    draw_answers,
    draw_truth,
    limit,
    z_scores,
)
from dare_teach.engines.gibbs import drags, joint, likelihood, redraws, state, walks
from dare_teach.engines.gibbs.metropolis import overwrite
from dare_teach.engines.gibbs.state import P
from dare_teach.fitting import make_problem
from dare_teach.model import MODELS

ROOT = Path(__file__).parents[1]
EXAMS = {"small": 150, "crowded": 60}


@pytest.mark.parametrize("design", DESIGNS)
@pytest.mark.parametrize("model", ["dare", "lure"])
def test_ranks_are_uniform_and_key_probabilities_are_honest(model, design):
    z = z_scores(*calibrate(model, DESIGNS[design], EXAMS[design]))
    assert (z.abs() < limit(len(z))).all(), z


def test_one_design_has_enough_answers_for_the_jumps():
    answers = [design.people * (1 - design.blanks) for design in DESIGNS.values()]
    assert min(answers) < state.MANY < max(answers)


def test_calibration_fails_when_a_jacobian_is_dropped(tmp_path):
    for folder in ["dare_teach", "benchmarks"]:
        shutil.copytree(ROOT / folder, tmp_path / folder, ignore=lambda *_: ["__pycache__"])
    moves = tmp_path / "dare_teach/engines/gibbs/drags.py"
    source = moves.read_text(encoding="utf-8")
    assert source.count("gain + log_jacobian") == 1
    moves.write_text(source.replace("gain + log_jacobian", "gain"), encoding="utf-8")

    script = """
from benchmarks.calibration import DESIGNS, calibrate, z_scores
z_scores(*calibrate("dare", DESIGNS["small"], 40)).to_json("z.json")
"""
    subprocess.run([sys.executable, "-c", script], cwd=tmp_path, check=True)
    z = pd.read_json(tmp_path / "z.json", typ="series")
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
DRAGS = {"ridge": drags.RIDGE, "mu_a": P.MU_A, "sigma_b": P.SIGMA_B, "sigma_a": P.SIGMA_A}
MOVES = {f"drag {name}": int(which) for name, which in DRAGS.items()}
MOVES |= {"people": -1, "items": -2, "redraw": -3, "population": -4, "scale": -5, "alpha": -6}
MOVES |= {"slopes": -7}


@njit
def repeat(data, s, rng, which):
    overwrite(s.item_fit, likelihood.fit_of_items(data, s, s.items, s.key))
    for _ in range(10):
        if which == -1:
            walks.walk_people(data, s, rng, 0.0)
        elif which == -2:
            walks.walk_items(data, s, rng, 0.0)
        elif which == -3:
            redraws.redraw_items(data, s, rng)
        elif which == -4:
            joint.draw_population(data, s, rng)
        elif which == -5:
            joint.shift_scale(data, s, rng)
        elif which == -6:
            joint.walk_alpha(data, s, rng, 0.0)
        elif which == -7:
            redraws.redraw_slopes(data, s, rng)
        else:
            drags.drag(data, s, rng, 0.0, which)


def summarise(s):
    x = np.array([*s.population, s.ability[0], *s.items[0], s.key[0] == 0])
    return np.concatenate([x, np.abs(x), [s.ability.std(), *s.items.mean(0), *s.items.std(0)]])


def test_each_move_alone_keeps_the_posterior():
    """The truth is a posterior draw. If a move keeps it one, then nothing drifts on average."""
    model, design, rng = MODELS["lure"], DESIGNS["small"], np.random.default_rng(0)
    changes = {name: [] for name in MOVES}
    for _ in range(1000):
        truth, shares = draw_truth(model, design, rng)
        responses = as_responses(draw_answers(truth, shares, design, rng), design)
        problem = make_problem(responses.with_key({0: 0}), TRUST)
        data = state.make_data(problem, model)
        start = state.make_state(problem, data, truth)
        start.population_step[:] *= rng.choice([-1, 1])  # a drag's direction is part of the state
        start.usual[:] = rng.normal(size=start.usual.shape)  # any values must do
        start.item_step[:, :2] += rng.normal(0, 0.1, start.item_step[:, :2].shape)
        before = summarise(start)
        for name, which in MOVES.items():
            s = state.State(*map(np.copy, start))
            repeat(data, s, rng, which)
            changes[name].append(summarise(s) - before)
    z = pd.DataFrame({name: np.mean(x, 0) / (stats.sem(x) + 1e-9) for name, x in changes.items()})
    assert all(np.any(x, axis=1).mean() > 0.5 for x in changes.values()), "a move never moves"
    assert (z.abs().max() < limit(z.size)).all(), z.abs().max()
