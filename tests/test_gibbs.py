"""The gibbs engine: its arithmetic, its jumps between keys, odd data, and how it stops."""

import math
import os
import re
import shutil
import signal
import subprocess
import sys
import warnings
from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from arviz_stats.base import array_stats
from hypothesis import given
from hypothesis import strategies as st
from numba import njit
from scipy import stats
from scipy.special import expit, ndtr

import dare_teach as dt
from dare_teach.engines import Run, gibbs
from dare_teach.engines.diagnostics import MAX_KEY_GAP
from dare_teach.engines.gibbs import arithmetic, store
from dare_teach.engines.gibbs.chain import Chain
from dare_teach.engines.gibbs.coordinates import log_posterior, to_position
from dare_teach.engines.gibbs.data import MANY, make_data
from dare_teach.engines.gibbs.jumps import jump
from dare_teach.engines.gibbs.parts import NEWEST_TRIED
from dare_teach.engines.gibbs.population import lured_split
from dare_teach.engines.gibbs.state import DIFFICULTY, LOG_SLOPE, LOGIT_GUESS, make_room, make_state
from dare_teach.engines.gibbs.tuning import earlier_curvature, first_path, inverse_factor
from dare_teach.engines.keys import key_probabilities
from dare_teach.engines.starts import starting_values
from dare_teach.fitting import make_problem
from dare_teach.likelihood import log_split
from dare_teach.model import MODELS, under_ceiling
from dare_teach.seeds import shifted

LURE = dt.Model(lures=True)
SHARP = {"sigma_difficulty": 1.0, "mu_log_discrimination": 0.0, "sigma_log_discrimination": 0.3}
CLASS = dt.simulate(30, 20, **SHARP, mu_difficulty=-0.5)


def rough_fit(*args, **kwargs):
    with warnings.catch_warnings(action="ignore", category=dt.ConvergenceWarning):
        return dt.fit(*args, **kwargs)


# The arithmetic. The compiled helpers cannot be called from Python, so each gets a wrapper.


@njit
def exp_log_tail(x):
    x = np.float32(x)
    return arithmetic.exp(x), arithmetic.log(abs(x)), arithmetic.normal(x)[0]


@njit(error_model="numpy")
def density_and_force(data, s, room, path, alpha, from_state):
    lured_split(data, alpha, s.log_split)
    if from_state:
        to_position(data, s, path.sketch, path.position)
    return log_posterior(data, room, s.log_split, path.sketch, path.position, path.force)


def test_exp_log_and_the_tail_match_scipy():
    x = np.linspace(-9, 9, 3600, dtype=np.float32).astype(float)
    exp, log, tail = np.array([exp_log_tail(value) for value in x]).T
    np.testing.assert_allclose(exp, np.exp(x), rtol=2e-6)
    np.testing.assert_allclose(log, np.log(abs(x)), atol=2e-6)
    np.testing.assert_allclose(tail, ndtr(-x), rtol=2e-5)  # out to 1e-19


@given(st.floats(allow_nan=False, allow_infinity=False, width=32))
def test_the_tail_is_always_a_probability_above_zero(z):
    tail = exp_log_tail(z)[2]
    assert 0 < tail <= 1
    assert tail == pytest.approx(ndtr(-z), abs=2e-6)


def random_problem(people, options, rng):
    answers = rng.integers(-1, options, (people, len(options)))  # -1 is a blank
    answers[0, 0] = 0
    names, cells = [*map(range, answers.shape), range(6)], np.indices(answers.shape).reshape(2, -1)
    stated = dict(enumerate(map(range, options)))
    responses = dt.Responses.from_codes(*names, *cells, answers.ravel(), stated)
    return make_problem(responses.with_key({0: 1}), trust=0.8)


@given(
    people=st.sampled_from([1, 7, 8, 9, 40, 1500]),
    options=st.lists(st.integers(2, 6), min_size=1, max_size=5),
    repeats=st.sampled_from([1, 1, 200]),
    guesses=st.sampled_from(["even", "by item", "by person"]),
    alpha=st.floats(0.05, 20),
    seed=st.integers(0, 99),
)
def test_the_compiled_likelihood_matches_numpy(people, options, repeats, guesses, alpha, seed):
    rng, options = np.random.default_rng(seed), options * (repeats if people < 40 else 1)
    p, model = random_problem(people, options, rng), dt.Model(lures=guesses == "by item")
    if guesses == "by person":
        p = replace(p, guess_chance=rng.uniform(0.05, 0.9, len(p.answer)))
    x, data = starting_values(p, model, rng), make_data(p, model)
    x["guess"] = np.where(data.lured, rng.uniform(0.05, 0.7, len(options)), x["guess"])
    s, room = make_state(p, data, x), make_room(data, people)
    density_and_force(data, s, room, first_path(p, data), alpha, True)

    x["discrimination"] = under_ceiling(x["discrimination"], model.ceiling)
    z = x["discrimination"][p.item] * (x["ability"][p.person] - x["difficulty"][p.item])
    wrong = ndtr(-z) * (1 - (p.guess_chance if guesses == "by person" else x["guess"][p.item]))
    each = np.log(np.where(p.answer == x["key"][p.item], 1 - wrong, wrong))
    split = log_split(p.counts, p.n_options, alpha) if model.lures else p.fixed_split
    own = range(len(options)), x["key"]
    expected = np.bincount(p.item, each, len(options)) + split[own] + p.log_key_prior[own]
    x["alpha_wrong"] = np.array(alpha if model.lures else np.inf)
    probability = key_probabilities(p, x)
    np.testing.assert_allclose(room.key_chance.T, probability, atol=1e-3)
    np.testing.assert_allclose(room.evidence, expected - np.log(probability[own]), 1e-4, 1e-4)


@given(model=st.sampled_from([MODELS["blog"], LURE]), seed=st.integers(0, 99))
def test_the_force_is_the_gradient_of_the_density(model, seed):
    rng = np.random.default_rng(seed)
    problem = random_problem(9, [2, 3, 4, 5], rng)
    data, start = make_data(problem, model), starting_values(problem, model, rng)
    start["discrimination"] = rng.lognormal(0, 0.5, 4)
    s, room, path = make_state(problem, data, start), make_room(data, 9), first_path(problem, data)
    path.sketch[2:] = rng.normal(size=(2, 4))
    density_and_force(data, s, room, path, 1.0, True)
    here, force, nudge = path.position.copy(), path.force.copy(), 0.004

    def density_at(position):
        path.position[:] = position
        return density_and_force(data, s, room, path, 1.0, False)

    rises = [density_at(here + x) - density_at(here - x) for x in nudge * np.eye(len(here))]
    np.testing.assert_allclose(np.array(rises) / (2 * nudge), force, rtol=0.01, atol=0.02)


@given(st.integers(0, 99))
def test_an_items_steps_are_the_cholesky_factor_of_its_covariance(seed):
    forces = np.random.default_rng(seed).normal(size=(3, 6))
    curvature, below = forces @ forces.T, ([1, 2, 2], [0, 0, 1])
    scale, shear = inverse_factor(np.diag(curvature)[:, None], curvature[below][:, None])
    expected = np.linalg.cholesky(np.linalg.inv(curvature))
    np.testing.assert_allclose([*scale[:, 0], *shear[:, 0]], [*np.diag(expected), *expected[below]])
    np.testing.assert_allclose(earlier_curvature(scale, shear, True)[:, 0], np.diag(curvature))


# Moving between keys.


@pytest.mark.parametrize(("name", "draws"), [("sat12", 800), ("fims", 50)])
def test_chains_started_on_different_keys_agree(name, draws, require):
    require("rpy2")
    exam, model, rng = dt.datasets.load(name), LURE, np.random.default_rng(shifted(0))
    problem, true = make_problem(exam.responses), exam.responses.with_key(exam.key).key_codes()
    wrong_counts = problem.counts * (np.arange(problem.counts.shape[1]) != true[:, None])
    lure, even = wrong_counts.argmax(axis=1), np.arange(len(true)) % 2 == 0
    first = [true, np.where(even, lure, true), np.where(even, true, lure), lure]
    first += [rng.integers(problem.n_options) for _ in range(2)]
    starts = [starting_values(problem, model, rng, key) for key in first]
    found = gibbs.sample(problem, model, Run(starts, list(range(len(first))), draws, None, False))
    probability = found.key_probability
    gap = np.abs(probability - probability.mean(axis=0)).max(axis=2)
    assert gap.max() < MAX_KEY_GAP, gap.round(2)
    assert (probability.argmax(axis=2) == true).mean() > 0.8


def test_no_chain_stays_in_the_mirror_image_of_a_test(require):
    """From a random key, fims often leads to reversed abilities, under which every key is wrong."""
    require("rpy2")
    exam, model, rng = dt.datasets.load("fims"), LURE, np.random.default_rng(shifted(0))
    problem = make_problem(exam.responses.select(exam.responses.people[::8]))
    first = rng.integers(problem.n_options, size=(12, len(exam.key)))
    starts = [starting_values(problem, model, rng, key) for key in first]
    found = gibbs.sample(problem, model, Run(starts, list(range(12)), 10, None, False))
    right = found.key_probability.argmax(axis=2) == exam.responses.with_key(exam.key).key_codes()
    assert right.mean(axis=1).min() > 0.8, right.sum(axis=1)


def test_only_a_chain_that_fits_far_worse_takes_up_the_leaders_state():
    problem = make_problem(dt.simulate(200, 30, **SHARP).responses)
    data, rng = make_data(problem, LURE), np.random.default_rng(0)
    leader, peer, laggard = (
        Chain(problem, data, starting_values(problem, LURE, rng), shifted(n), lambda _: None)
        for n in range(3)
    )
    for each in [leader, peer, laggard]:
        each.warm_up(100)
    laggard.state.ability[:] = rng.normal(size=200)
    laggard.state.evidence[:] = leader.state.evidence - 20
    peer.state.evidence[:] = leader.state.evidence - 1
    own = peer.state.ability.copy()
    for each in [peer, laggard]:
        each.catch_up(leader, 5)
    assert (peer.state.ability == own).all()
    assert 0.5 < np.corrcoef(laggard.state.ability, leader.state.ability)[0, 1] < 0.99


# How many people gave each pattern of answers. The third item has too few answers to be jumped.
PATTERNS = {"AAA": 8, "BAA": 8, "ABA": 5, "BBA": 3, "CAA": 2, "AAB": 3, "BBB": 4, "CBB": 4}
PATTERNS |= {"ABB": 3, "AA.": 5, "BA.": 5, "BB.": 4, "CB.": 3, "CA.": 3}
HELD = {"mu_difficulty": 0.5, "sigma_difficulty": 1.0, "alpha_wrong": 2.0}
HELD |= {"mu_log_discrimination": 0.0, "sigma_log_discrimination": 0.5}


def integrate_two_items(n=200_000):
    """Draws from the first two items' priors, and their weights with the abilities summed out."""
    rng, (ability, mass) = np.random.default_rng(0), np.polynomial.hermite_e.hermegauss(21)
    key = rng.integers([[3], [2]], size=(2, n))
    log_slope, difficulty = rng.normal(0, 0.5, (2, n)), rng.normal(0.5, 1, (2, n))
    guess, split = rng.beta(3, 6, n), rng.beta(2, 2, n)
    shares = np.array([guess, (1 - guess) * split, (1 - guess) * (1 - split)])
    knows = ndtr(under_ceiling(np.exp(log_slope), 4)[..., None] * (ability - difficulty[..., None]))

    def chance(j, k, share):
        return knows[j] * (key[j] == k)[:, None] + (1 - knows[j]) * share

    first = [chance(0, k, shares[(k - key[0]) % 3, np.arange(n), None]) for k in range(3)]
    second = [chance(1, k, 0.5) for k in range(2)]
    wrong = ndtr(-under_ceiling(1, 4) * ability) / 2
    third = {"A": 1 - wrong, "B": wrong, ".": 1}
    weight = np.ones(n)
    for (a, b, c), count in PATTERNS.items():
        weight *= (first["ABC".index(a)] * second["AB".index(b)] @ (mass * third[c])) ** count
    return np.array([*(key == 0), *log_slope, *difficulty, guess]), weight / weight.sum()


def test_the_jumps_alone_draw_from_the_posterior():
    rows = [list(pattern) for pattern, count in PATTERNS.items() for _ in range(count)]
    table = pd.DataFrame(rows).replace(".", None)
    problem = make_problem(dt.Responses.from_wide(table, {0: "ABC", 1: "AB", 2: "AB"}))
    rng, data = np.random.default_rng(shifted(0)), make_data(problem, LURE)
    start = starting_values(problem, LURE, rng, np.zeros(3, int)) | HELD
    s = make_state(problem, data, start | {"difficulty": np.zeros(3), "discrimination": np.ones(3)})
    states = []
    for _ in range(5_000):
        jump(data, s, rng)
        slope, difficulty, guess = s.items[[LOG_SLOPE, DIFFICULTY, LOGIT_GUESS], :2]
        states.append([*(s.key[:2] == 0), *slope, *difficulty, expit(guess[0])])
    draws = np.transpose(states)

    values, weight = integrate_two_items()
    exact = values @ weight
    assert list(data.answered >= MANY) == [True, True, False]
    assert 0.2 < exact[0] < 0.8, "the key must be in doubt"
    error = [array_stats.mcse(x[None].astype(float)) for x in draws]
    error = np.hypot(error, np.sqrt((values - exact[:, None]) ** 2 @ weight**2))
    assert error.max() < 0.05, "too noisy to mean much"
    np.testing.assert_array_less(np.abs(np.mean(draws, axis=1) - exact), 4.5 * error)


# Odd data.


def tables_of(responses, model, **run):
    result = rough_fit(responses, model, **{"draws": 200, "tune": 200} | run)
    assert all(np.isfinite(x).all() for x in result["posterior"].data_vars.values())
    np.testing.assert_allclose(result["answer_key"]["probability"].sum("option"), 1)
    return result, dt.key_table(result), dt.person_table(result)


@pytest.mark.parametrize("model", MODELS)
def test_odd_people_and_items_in_an_ordinary_class(model):
    table = CLASS.responses.to_wide()
    table.loc["right"], table.loc["wrong"] = CLASS.key, CLASS.key.map(lambda k: str(int(k) % 4 + 1))
    table["alike"], table["own word"], table["once"], table["skipped"] = "2", "yes", None, None
    table.loc["p1", "once"], table.loc["absent"] = "3", None
    result, key, people = tables_of(dt.Responses.from_wide(table), model, draws=500)

    assert (key["answer"][CLASS.key.index] == CLASS.key).mean() >= 0.9
    assert list(key["answer"][["alike", "own word", "once"]]) == ["2", "yes", "3"]
    assert key.loc["alike", "probability"] > 0.9 > key.loc["once", "probability"] > 0.25
    assert people["ability"].idxmin() == "wrong"
    weaker = people["ability"][people["correct"] < people.loc["right", "correct"] - 1]
    assert len(weaker) > 15 and people.loc["right", "ability"] > weaker.max()
    skipped = result["answer_key"]["probability"].sel(item="skipped").values
    np.testing.assert_allclose(skipped, (skipped > 0) / (skipped > 0).sum(axis=1, keepdims=True))
    absent = result["posterior"]["ability"].sel(person="absent").values.astype(float)
    assert abs(absent.mean()) < 4.5 * array_stats.mcse(absent), "no answers must leave the prior"
    assert abs(absent.std() - 1) < 4.5 * array_stats.mcse(absent, method="sd")


@pytest.mark.parametrize("model", ["dare", "lure"])
@pytest.mark.parametrize(
    ("people", "items", "blanks"), [(200, 2, 0), (5000, 1, 0), (6, 5000, 0), (200, 600, 0.98)]
)
def test_odd_shapes(people, items, blanks, model):
    exam = dt.simulate(people, items, blanks=blanks, mu_difficulty=-0.5, **SHARP)
    _, key, scores = tables_of(exam.responses, model, draws=50, tune=100, chains=2)
    answered = key["answered"] > 0
    right = (key["answer"] == exam.key)[answered]
    counts = exam.responses.counts()[answered]
    by_vote = counts[range(len(counts)), exam.truth["key"][answered]] == counts.max(axis=1)
    by_vote = by_vote / (counts == counts.max(axis=1, keepdims=True)).sum(axis=1)  # ties are shared
    assert right.mean() >= by_vote.mean() - 3 * np.std(right - by_vote) / math.sqrt(len(right))
    seen = scores["answered"] > 0
    link = stats.pearsonr(
        scores["ability"][seen], exam.truth["ability"][seen], alternative="greater"
    )
    assert link.pvalue < 0.01


# Starting and stopping.


def test_the_seed_fixes_a_default_fit_however_many_threads_run(monkeypatch):
    first = dt.fit(CLASS.responses, seed=3)
    monkeypatch.setattr(os, "process_cpu_count", lambda: 1)
    second = dt.fit(CLASS.responses, seed=3)
    assert first.attrs["converged"]
    assert all(first[group].equals(second[group]) for group in ["posterior", "answer_key"])


def test_it_stops_at_the_cap_with_one_warning(monkeypatch):
    monkeypatch.setattr(store, "MAX_BOUNDS", (1500, 1500))
    monkeypatch.setattr("dare_teach.engines.diagnostics.MIN_ESS", 10**6)
    with pytest.warns(dt.ConvergenceWarning, match="worth only") as caught:
        result = dt.fit(CLASS.responses, "dare", chains=2)
    assert len(caught) == 1 and not result.attrs["converged"]
    assert 4 * 1500 <= result.attrs["more_draws"] <= 5 * 1500
    assert f"draws={result.attrs['more_draws']}" in str(caught[0].message)


@pytest.mark.parametrize("draws", [None, 4000])
def test_draws_are_thinned_to_fit_in_memory(draws, monkeypatch):
    whole = dt.fit(CLASS.responses, LURE, draws=draws)
    monkeypatch.setattr(store, "MEMORY", 100_000)
    thinned = dt.fit(CLASS.responses, LURE, draws=draws)
    sizes = [sum(x.nbytes for x in fit["posterior"].data_vars.values()) for fit in (thinned, whole)]
    assert sizes[0] <= 100_000 < sizes[1] / 5
    assert thinned.attrs["converged"], "the chains are judged by every sweep"
    pd.testing.assert_series_equal(
        *(dt.key_table(fit)["probability"] for fit in (thinned, whole)), atol=0.06
    )


@pytest.mark.skipif(os.name == "nt", reason="needs POSIX signals")
def test_ctrl_c_stops_a_run_that_would_take_days():
    script = """
import os, signal, dare_teach as dt
from dare_teach.engines.gibbs.chain import Chain
signal.signal(signal.SIGINT, signal.default_int_handler)
warm_up = Chain.warm_up
Chain.warm_up = lambda *args: os.write(1, b"sampling\\n") and warm_up(*args)
dt.fit(dt.simulate().responses, "dare", tune=10**10)
"""
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, "text": True}
    with subprocess.Popen([sys.executable, "-c", script], **pipes) as process:
        try:
            assert process.stdout.readline() == "sampling\n"
            process.send_signal(signal.SIGINT)
            assert "KeyboardInterrupt" in process.communicate(timeout=120)[1]
        finally:
            process.kill()


def test_a_read_only_install_caches_at_home_or_else_compiles_each_time(tmp_path):
    """Root ignores permissions, so files stand where the cache folders would have to be made."""
    package = tmp_path / "dare_teach"
    shutil.copytree(Path(dt.__file__).parent, package, ignore=lambda *_: ["__pycache__"])
    for blocked in [package / "engines/gibbs/__pycache__", tmp_path / "locked"]:
        blocked.touch()

    def run(script, home):
        folders = ("NUMBA_CACHE", "XDG")
        env = {name: x for name, x in os.environ.items() if not name.startswith(folders)}
        script = f"from dare_teach.engines.gibbs.sweep import advance\n{script}"
        command, env["HOME"] = [sys.executable, "-c", script], str(tmp_path / home)
        done = subprocess.run(command, cwd=tmp_path, env=env, capture_output=True, text=True)
        assert done.returncode == 0, done.stderr
        return done

    assert run("print(advance.stats.cache_path)", "home").stdout.startswith(str(tmp_path / "home"))
    script = """
import dare_teach as dt
result = dt.fit(dt.simulate(20, 10).responses, progress=True)
total = float(result["posterior"]["ability"].sum())
print(advance.stats.cache_path, result.attrs["converged"], total)
"""
    done = run(script, "locked")
    here = float(dt.fit(dt.simulate(20, 10).responses)["posterior"]["ability"].sum())
    assert done.stdout.split() == ["None", "1", str(here)], "new code must draw as cached code does"
    assert done.stderr.count("Compiling") == 1


# Data with thousands of items.


def test_it_finds_a_spread_of_slopes_that_few_answers_barely_show():
    """Warm-up starts every chain near 0.5, and timid steps take hundreds of sweeps to leave it."""
    exam = dt.simulate(200, 12_000, blanks=0.95, ceiling=4.0)
    result = rough_fit(exam.responses, "dare", draws=60, chains=2)
    draws = result["posterior"]["sigma_log_discrimination"]
    assert abs(draws.mean() - 1.3) < 4.5 * draws.std() < 0.5


def test_the_short_warm_up_of_a_long_test_brings_every_chain_to_the_same_lures():
    """Alpha starts near 1, some hundred sds away. Until it arrives, all else is bent to suit it."""
    exam = dt.simulate(26, 8000, 8, lures=0.4, **SHARP)
    assert make_problem(exam.responses).is_long
    alpha = rough_fit(exam.responses, LURE, draws=40)["posterior"]["alpha_wrong"]
    assert abs(alpha.mean("draw") - alpha.mean()).max() < 0.05 * alpha.mean() < 0.03


def test_the_locked_numba_is_one_that_compiles_the_quick_way():
    """After moving to a later one, check ``parts`` against its source, and raise the bound."""
    lock = (Path(__file__).parents[1] / "lock/python.txt").read_text()
    version = re.search(r"^numba==(\d+)\.(\d+)", lock, re.MULTILINE).groups()
    assert tuple(map(int, version)) <= NEWEST_TRIED
