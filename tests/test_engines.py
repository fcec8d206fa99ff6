"""One contract for every engine, held against an integral that uses none of the package's code."""

import os
import signal
import subprocess
import sys
import time
import warnings
from _thread import interrupt_main
from dataclasses import replace
from functools import cache

import numpy as np
import pandas as pd
import pytest
from arviz_stats.base import array_stats
from hypothesis import given
from hypothesis import strategies as st
from scipy.special import ndtr

import dare_teach as dt
from dare_teach.engines import ENGINES, Draws, Run
from dare_teach.engines.chains import progress_bar, run_chains
from dare_teach.engines.diagnostics import problems
from dare_teach.engines.nuts import ruler, starting_point
from dare_teach.engines.rounds import MAX_ROUNDS, sample_in_rounds
from dare_teach.engines.starts import starting_values
from dare_teach.fitting import make_problem
from dare_teach.model import MODELS, POPULATION
from dare_teach.seeds import shifted

LIBRARIES = {"jags": "pyjags", "pymc": "nutpie", "numpyro": "numpyro", "gibbs": "numba"}

# Six people's answers to each item. A dot is a blank: the last person and item have no answers.
ANSWERS = {"q1": "AAABB.", "q2": "CCCDA.", "q3": "AAB.B.", "q4": "BB.CC.", "q5": "......"}
OPTIONS = {"q1": "ABC", "q2": "ABCD", "q3": "AB", "q4": "ABCDE", "q5": "ABC"}
TINY = dt.Responses.from_wide(
    pd.DataFrame({j: [None if r == "." else r for r in own] for j, own in ANSWERS.items()}),
    {j: list(own) for j, own in OPTIONS.items()},
)

# Each case is a model, a partial key and the trust in it. The second changes every prior.
LURE = dt.Model((-0.5, 1.0), (0.3, 0.5), 2.0, 0.7, "uniform", True, 1.5, (-0.3, 0.6), 2.5)
CASES = {"dare": (dt.Model(), {"q1": "B"}, 1.0), "lure": (LURE, {"q4": "C", "q5": "A"}, 0.7)}

# In standard errors. The tests make some 700 comparisons, and each error is itself an estimate.
LIMIT = 5


@pytest.fixture(scope="module", params=list(ENGINES))
def engine(request, require):
    require(LIBRARIES[request.param.split("-")[0]])
    return request.param


def rough_fit(*args, **kwargs):
    with warnings.catch_warnings(action="ignore", category=dt.ConvergenceWarning):
        return dt.fit(*args, **kwargs)


@cache
def fitted(engine, case):
    model, key, trust = CASES[case]
    draws = 5000 if engine == "gibbs" else 1000
    return rough_fit(TINY, model, engine, key, seed=1, trust=trust, draws=draws)


@cache
def integrate(model, case, n=500_000):
    """Posterior means and their standard errors: draws from the prior, weighted by likelihood."""
    rng, (_, key, trust) = np.random.default_rng(0), CASES[case]
    x = {"ability": rng.normal(size=(6, n))}
    for name in ["difficulty", "log_discrimination"]:
        size = rng.random(n) if model.sigma_prior == "uniform" else abs(rng.normal(size=n))
        x[f"sigma_{name}"] = size * getattr(model, f"sigma_{name}")
        x[f"mu_{name}"] = rng.normal(*getattr(model, f"mu_{name}"), n)
        x[name] = rng.normal(x[f"mu_{name}"], x[f"sigma_{name}"], (len(OPTIONS), n))
    x["log_discrimination"] = -np.log(np.exp(-2 * x["log_discrimination"]) + model.ceiling**-2) / 2
    if model.lures:
        x["log_alpha_wrong"] = rng.normal(*model.log_alpha_wrong, n)
        x["guess"] = np.empty((len(OPTIONS), n))

    weight = np.ones(n)
    for j, (item, options) in enumerate(OPTIONS.items()):
        K = len(options)
        guess, split = 1 / K, np.full((K - 1, 1), 1 / (K - 1))
        if model.lures:
            if K > 2:
                guess = rng.beta(model.alpha_key, (K - 1) * model.alpha_key, n)
                split = rng.gamma(np.exp(x["log_alpha_wrong"]), size=(K - 1, n))
                split /= split.sum(axis=0)
            x["guess"][j] = guess
        knows = ndtr(np.exp(x["log_discrimination"][j]) * (x["ability"] - x["difficulty"][j]))
        joint = np.full((K, n), 1 / K)
        for k, right in enumerate(options):
            if item in key:
                joint[k] = trust if right == key[item] else (1 - trust) / (K - 1)
            shares = dict(zip(options.replace(right, ""), (1 - guess) * split, strict=True))
            shares[right] = guess
            for i, answer in enumerate(ANSWERS[item]):
                if answer != ".":
                    joint[k] *= knows[i] * (answer == right) + (1 - knows[i]) * shares[answer]
        x[item] = joint / (joint.sum(axis=0) + 1e-300)
        weight *= joint.sum(axis=0)
    weight /= weight.sum()
    means = {name: np.atleast_2d(values) @ weight for name, values in x.items()}
    return {
        name: (mean, np.sqrt((x[name] - mean[:, None]) ** 2 @ weight**2))
        for name, mean in means.items()
    }


def errors(result, exact):
    """The largest gap in each variable, in standard errors. An item's name stands for its key."""
    posterior, found = result["posterior"], {}
    for name, (mean, mean_error) in exact.items():
        if name in OPTIONS:
            draws = posterior["key"].sel(item=name).values[..., None] == np.arange(len(mean))
            estimate = result["answer_key"]["probability"].sel(item=name).values.mean(axis=0)
            estimates = np.array([estimate[: len(mean)], draws.mean(axis=(0, 1))])
            variance = (mean * (1 - mean)).clip(0)
        else:
            draws = np.atleast_3d(posterior[name.removeprefix("log_")].values)
            draws = np.log(draws) if name.startswith("log_") else draws
            estimates, variance = draws.mean(axis=(0, 1)), draws.var(axis=(0, 1))
        ess = array_stats.ess(draws.astype(float), chain_axis=0, draw_axis=1, method="mean")
        assert ess.min() > 100, f"{name} has too few effective draws for the test to mean much"
        error = np.sqrt(variance / ess + mean_error**2) + 1e-9
        found[name] = np.max(np.abs(estimates - mean) / error)
    return pd.Series(found)


@pytest.mark.parametrize("case", CASES)
def test_matches_the_integral(engine, case):
    found = errors(fitted(engine, case), integrate(CASES[case][0], case))
    assert (found < LIMIT).all(), found


def test_does_not_match_the_integral_of_another_model(engine):
    found = errors(fitted(engine, "lure"), integrate(replace(LURE, lures=False), "lure"))
    assert found[list(OPTIONS)].max() > LIMIT


@pytest.mark.parametrize("case", CASES)
def test_result_has_the_same_structure(engine, case):
    result, lures = fitted(engine, case), CASES[case][0].lures
    posterior = result["posterior"]
    dims = dict.fromkeys(POPULATION + ["alpha_wrong"] * lures, ())
    dims |= dict.fromkeys(["difficulty", "discrimination", "key"] + ["guess"] * lures, ("item",))
    dims["ability"] = ("person",)
    assert {name: x.dims for name, x in posterior.data_vars.items()} == {
        name: ("chain", "draw", *own) for name, own in dims.items()
    }
    assert posterior.sizes["chain"] == 4
    assert list(posterior["item"].values) == list(OPTIONS)
    assert all(np.isfinite(x).all() for x in posterior.data_vars.values())
    assert ((posterior["key"] >= 0) & (posterior["key"] < TINY.n_options)).all()
    probability = result["answer_key"]["probability"].values
    np.testing.assert_allclose(probability.sum(axis=2), 1)
    assert not probability[:, np.arange(5) >= TINY.n_options[:, None]].any()


def test_the_seed_decides_the_draws_with_or_without_a_progress_bar(engine, capfd, monkeypatch):
    one = dt.Responses.from_wide(pd.DataFrame({"q": ["A"]}), list("ABC"))  # the smallest test

    def fit(seed, progress):
        sizes = {"draws": 30, "tune": 30, "chains": 2, "progress": progress}
        return rough_fit(one, "blog", engine, {"q": "B"}, seed, **sizes)["posterior"].to_dataset()

    first = fit(1, False)
    assert capfd.readouterr() == ("", "")
    monkeypatch.setattr(sys.stderr, "isatty", lambda: True)
    assert fit(1, True).identical(first)
    assert any(capfd.readouterr())
    assert first["ability"].shape == (2, 30, 1) and (first["key"] == 1).all()
    assert not np.array_equal(*first["ability"].values), "the chains are copies"
    assert not fit(2, False).identical(first)


def test_pymc_works_with_no_warm_up_and_in_float64_whatever_the_user_has_set(require):
    require("nutpie")
    with require("pytensor").config.change_flags(floatX="float32"):
        result = rough_fit(TINY, "dare", "pymc", draws=5, tune=0, chains=2)
        assert require("pytensor").config.floatX == "float32"
    ability = result["posterior"]["ability"].values
    assert (ability != ability.astype("float32")).all()


def test_numpyro_leaves_jax_as_it_found_it(require):
    require("numpyro")
    script = """
import jax, dare_teach as dt
assert jax.numpy.ones(1).dtype == "float32"
result = dt.fit(dt.simulate(5, 3).responses, "dare", "numpyro", draws=5, tune=0, chains=2)
ability = result["posterior"]["ability"].values
assert (ability != ability.astype("float32")).all()
assert jax.numpy.ones(1).dtype == "float32" and jax.device_count() == 1
"""
    plain = {name: x for name, x in os.environ.items() if not name.startswith(("JAX", "XLA"))}
    done = subprocess.run([sys.executable, "-c", script], env=plain, capture_output=True, text=True)
    assert done.returncode == 0, done.stderr


@given(chains=st.integers(1, 3), tune=st.integers(0, 80), draws=st.integers(1, 80))
def test_run_chains_keeps_exactly_the_steps_after_warm_up(chains, tune, draws):
    def counter(chain):
        steps = iter(range(1000 * chain, 1000 * chain + tune + draws))
        return lambda warm_up: {"step": next(steps), "warm_up": warm_up}

    found = run_chains([counter(chain) for chain in range(chains)], tune, draws, progress=False)
    expected = 1000 * np.arange(chains)[:, None] + np.arange(tune, tune + draws)
    np.testing.assert_array_equal(found["step"], expected)
    assert not found["warm_up"].any()


def fail():
    raise ZeroDivisionError


@pytest.mark.parametrize(
    "trouble, error", [(interrupt_main, KeyboardInterrupt), (fail, ZeroDivisionError)]
)
def test_ctrl_c_or_an_error_in_one_chain_stops_them_all(trouble, error):
    taken, troubles = [], [trouble]

    def step(warm_up):
        time.sleep(0.01)
        taken.append(warm_up)
        return {}

    def troubled(warm_up):
        if troubles:
            troubles.pop()()
        return step(warm_up)

    signal.signal(signal.SIGINT, signal.default_int_handler)  # a background job ignores Ctrl-C
    with pytest.raises(error):
        run_chains([step, troubled], tune=3000, draws=1, progress=False)
    assert all(taken), "a chain went on to the end of its warm-up"


@pytest.mark.parametrize("place", ["terminal", "notebook", "log"])
def test_the_progress_bar_suits_its_place(place, capsys, monkeypatch):
    monkeypatch.delitem(sys.modules, "ipykernel", raising=False)
    if place == "notebook":
        monkeypatch.setitem(sys.modules, "ipykernel", None)
    monkeypatch.setattr(sys.stderr, "isatty", lambda: place == "terminal")
    with progress_bar(10, shown=True) as bar:
        bar.update(10)
    out, err = capsys.readouterr()
    assert ("Sampling" in out, "Sampling" in err) == (place == "notebook", place == "terminal")


def test_jags_tunes_itself_in_warm_up_only(require):
    pyjags = require("pyjags")
    code = "model { x ~ dnorm(0, 1)\n one ~ dbern(phi(x))\n key ~ dcat(c(1, 1)) }"
    model = pyjags.Model(code, {"one": 1}, chains=1, adapt=0, progress_bar=False)
    chain = require("dare_teach.engines.jags").JagsChain(model, ["x", "key"])
    chain.step(warm_up=True)
    assert model.console.isAdapting()
    chain.step(warm_up=False)
    assert not model.console.isAdapting()


def test_jags_chains_that_froze_on_different_keys_have_not_converged(require):
    """Chapter 4's split vote. Of 24 chains, all start on one key less than once in a million."""
    require("pyjags")
    split = dt.Responses.from_wide(pd.DataFrame({"Q1": list("AB" * 8 + "CD" * 2)}))
    tight = dt.Model((0.0, 0.1), (-2.0, 0.1), sigma_difficulty=0.1, sigma_log_discrimination=0.1)
    frozen = rough_fit(split, tight, "jags-literal", draws=100, tune=20, chains=24)
    assert "disagree on the key" in frozen.attrs["problems"] and not frozen.attrs["converged"]
    mixed = rough_fit(split, tight, "jags", draws=400, tune=20)
    assert "disagree on the key" not in mixed.attrs["problems"]


def made_up_rounds(chains=4, apart=0.0, diverging=False):
    """Rounds of 100 independent draws. The first chain's are ``apart`` from the others'."""
    rng = np.random.default_rng(shifted(0))
    shapes = dict.fromkeys(POPULATION, ()) | {"ability": (6,), "difficulty": (5,)}
    while True:
        posterior = {name: rng.normal(size=(chains, 100, *own)) for name, own in shapes.items()}
        posterior["discrimination"] = rng.lognormal(size=(chains, 100, 5))
        posterior["key"] = np.zeros((chains, 100, 5), int)
        posterior["ability"][0] += apart
        yield Draws(posterior, diverging=np.full((chains, 100), diverging))


def in_rounds(rounds, draws=None):
    return sample_in_rounds(rounds, make_problem(TINY), Run([], [1], draws, None, False))


def test_rounds_go_on_until_the_draws_are_ample():
    found = in_rounds(made_up_rounds())
    assert found.shape[1] > 100 and found.diverging.shape == found.shape
    assert not any(problems(found))


@pytest.mark.parametrize(
    "rounds, draws, taken",
    [
        (made_up_rounds(apart=5), None, MAX_ROUNDS),
        (made_up_rounds(apart=5), 100, 1),
        (made_up_rounds(diverging=True), None, 1),
        (made_up_rounds(chains=1), None, 1),
    ],
    ids=["at the cap", "where draws were given", "after divergences", "with one chain"],
)
def test_rounds_stop_unconverged(rounds, draws, taken):
    found = in_rounds(rounds, draws)
    assert found.shape[1] == 100 * taken
    assert not found.converged and any(problems(found))


@pytest.mark.parametrize("name", ["jags", "pymc", "numpyro"])
def test_later_rounds_bring_new_draws(name, require, monkeypatch):
    require(LIBRARIES[name])
    monkeypatch.setattr(require(f"dare_teach.engines.{name}"), "DRAWS", 20)  # far too few
    gentle = dt.Model(sigma_difficulty=0.3, sigma_log_discrimination=0.1, ceiling=0.5)
    ability = rough_fit(TINY, gentle, name, tune=100, chains=2)["posterior"]["ability"].values
    assert ability.shape[1] > 20
    assert np.isin(ability[:, 20:], ability[:, :20]).mean() < 0.2


def test_nuts_starts_with_a_population_that_fits_its_items():
    """A spread far too small for the items' agreement throws a chain out on its first path."""
    problem, model = make_problem(dt.datasets.load("blog").responses), MODELS["blog"]
    rng = np.random.default_rng(0)
    for _ in range(10):
        point = starting_point(problem, model, starting_values(problem, model, rng))
        mu_b, mu_a, sigma_b, sigma_a = (point[name] for name in POPULATION)
        slope = np.exp(mu_a + sigma_a * point["log_discrimination_offset"])
        origin, unit = ruler(problem, mu_b, sigma_b, slope)
        z = (origin + unit * point["difficulty_offset"] - mu_b) / sigma_b
        assert abs(z.mean()) < 0.5 < z.std() <= 1
