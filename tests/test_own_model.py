"""A reader's own draws become a result, or are refused with the reason."""

import dataclasses

import matplotlib.pyplot as plt
import numpy as np
import pandas as pd
import pytest
import xarray as xr
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy.special import ndtr

import dare_teach as dt
from dare_teach.result import responses_of
from dare_teach.seeds import shifted

# The libraries' runs are too short to converge: they are here for the shape of what they give.
ROUGH = pytest.mark.filterwarnings("ignore:The draws have not converged")
EXAM = dt.simulate(
    12, 6, 3, seed=4, mu_difficulty=-2, sigma_difficulty=0.5, mu_log_discrimination=0
)
RESPONSES, KEY = EXAM.responses, EXAM.truth["key"]
TABLE = RESPONSES.to_wide().to_numpy(int) - 1
SAMPLE = ["chain", "draw"]
N = 400


def made_up(exam=EXAM, coords=None, **changes):
    """Independent draws around the truth. A change is (dims, one draw), or None to leave it out."""
    rng, truth = np.random.default_rng(shifted(0)), exam.truth
    one_draw = {
        "ability": (["pupil"], truth["ability"]),
        "difficulty": (["question"], truth["difficulty"]),
        "discrimination": (["question"], truth["discrimination"]),
        "key": (["question"], truth["key"]),
    }
    posterior = {}
    for name, given_as in (one_draw | changes).items():
        if given_as is not None:
            dims, values = given_as
            values = np.broadcast_to(values, (2, N, *np.shape(values)))
            if not name.startswith("key"):
                values = values * rng.uniform(0.99, 1.01, values.shape)
            posterior[name] = ([*SAMPLE, *dims], values.copy())
    return xr.DataTree.from_dict({"posterior": xr.Dataset(posterior, coords)})


def with_terms(draws, terms, observed):
    dims = [f"axis_{n}" for n in range(np.ndim(observed))]
    draws["log_likelihood"] = xr.Dataset({"y": ([*SAMPLE, *dims], terms)})
    draws["observed_data"] = xr.Dataset({"y": (dims, observed)})
    return draws


def assert_everything_works(draws, engine, tmp_path):
    """The result holds these draws, survives a file, and gives tables and plots."""
    result = dt.from_draws(draws, RESPONSES)
    result.to_netcdf(tmp_path / "own.nc")
    loaded = dt.load_fit(tmp_path / "own.nc")
    xr.testing.assert_equal(loaded, result)
    assert loaded.attrs == result.attrs and result.attrs["engine"] == engine

    people, items = dt.person_table(loaded), dt.item_table(loaded)
    assert list(people.index) == RESPONSES.people and list(items.index) == RESPONSES.items
    for table, name in [(people, "ability"), (items, "difficulty"), (items, "discrimination")]:
        median = draws["posterior"][name].median(SAMPLE).to_numpy().ravel()
        np.testing.assert_allclose(table[name], median, atol=1e-6)
    assert (dt.key_table(loaded)["answer"] == EXAM.key).mean() > 0.6
    assert dt.plots.confusion(loaded, EXAM.key).images[0].get_array().sum() == 6
    assert len(dt.plots.recovery(loaded, EXAM.truth, "ability").lines[0].get_xdata()) == 12
    return loaded


@pytest.fixture(autouse=True)
def close_figures():
    yield
    plt.close("all")


@ROUGH
@pytest.mark.filterwarnings("ignore::DeprecationWarning")  # PyMC's own, when it is imported
def test_pymcs_draws_with_named_axes(require, tmp_path):
    pm = require("pymc")
    with pm.Model(coords={"pupil": RESPONSES.people, "question": RESPONSES.items}):
        ability = pm.Normal("ability", dims="pupil")
        difficulty = pm.Normal("difficulty", pm.Normal("level"), dims="question")
        slope = pm.LogNormal("discrimination", sigma=0.3, dims="question")
        key = pm.Categorical("key", np.ones(3) / 3, dims="question")
        knows = pm.math.invprobit(slope * (ability[:, None] - difficulty))[..., None]
        chances = knows * pm.math.eq(key[:, None], np.arange(3)) + (1 - knows) / 3
        pm.Categorical("answer", chances, observed=TABLE, dims=["pupil", "question"])
        run = dict(chains=2, cores=1, progressbar=False, compute_convergence_checks=False)
        draws = pm.sample(50, tune=100, initvals={"key": KEY}, random_seed=shifted(1), **run)
        pm.compute_log_likelihood(draws, progressbar=False)
    result = assert_everything_works(draws, "pymc", tmp_path)
    theirs = draws["log_likelihood"]["answer"].sel(pupil="p10", question="Item.2")
    ours = result["log_likelihood"]["answer"].sel(person_item="p10, Item.2")
    np.testing.assert_array_equal(ours, theirs)
    assert [ax.get_xlabel() for ax in dt.plots.posteriors({"mine": result}).axes] == ["level"]


@ROUGH
def test_numpyros_draws_with_nested_plates_and_the_key_summed_out(require, tmp_path):
    numpyro, jax, az = require("numpyro"), require("jax"), require("arviz")
    dist, chose = numpyro.distributions, np.eye(3)[TABLE]

    def model():
        with numpyro.plate("people", 12, dim=-2):
            ability = numpyro.sample("ability", dist.Normal())
        with numpyro.plate("items", 6, dim=-1):
            difficulty = numpyro.sample("difficulty", dist.Normal())
            slope = numpyro.sample("discrimination", dist.LogNormal(0, 0.3))
        knows = jax.nn.sigmoid(1.7 * slope * (ability - difficulty))[..., None]
        by_key = jax.numpy.log(knows * chose + (1 - knows) / 3).sum(axis=0)
        numpyro.factor("answer", jax.nn.logsumexp(by_key, axis=1).sum())
        numpyro.deterministic("key_probability", jax.nn.softmax(by_key))

    run = dict(num_warmup=100, num_samples=100, progress_bar=False)
    mcmc = numpyro.infer.MCMC(numpyro.infer.NUTS(model), **run)
    mcmc.run(jax.random.key(shifted(1)))
    draws = az.from_numpyro(mcmc)
    result = assert_everything_works(draws, "numpyro", tmp_path)
    mean = draws["posterior"]["key_probability"].mean(SAMPLE).to_numpy()
    np.testing.assert_allclose(dt.key_table(result)["probability"], mean.max(axis=1), atol=1e-5)


@ROUGH
def test_pyjags_draws_once_the_key_counts_from_0(require, tmp_path):
    pyjags = require("pyjags")
    code = """model {
        for (i in 1:12) { ability[i] ~ dnorm(0, 1) }
        for (j in 1:6) {
            difficulty[j] ~ dnorm(0, 1)
            discrimination[j] ~ dlnorm(0, 10)
            key[j] ~ dcat(even)
            for (i in 1:12) {
                knows[i, j] <- phi(discrimination[j] * (ability[i] - difficulty[j]))
                for (k in 1:3) { p[i, j, k] <- knows[i, j] * (key[j] == k) + (1 - knows[i, j]) / 3 }
                answer[i, j] ~ dcat(p[i, j, ])
            }
        }
    }"""
    data = {"answer": TABLE + 1, "even": np.ones(3)}
    model = pyjags.Model(code, data=data, chains=2, adapt=200, progress_bar=False, seed=shifted(1))
    samples = model.sample(100, vars=["ability", "difficulty", "discrimination", "key"])
    draws = pyjags.from_pyjags(samples, observed_data={"answer": TABLE + 1})
    with pytest.raises(ValueError, match="count from 1"):
        dt.from_draws(draws, RESPONSES)
    draws["posterior"]["key"] -= 1  # as the message advises
    assert_everything_works(draws, "jags", tmp_path)


@settings(max_examples=20)
@given(people=st.integers(1, 5), items=st.integers(1, 5), options=st.integers(2, 4))
def test_any_size_works_with_the_key_given_in_any_way(people, items, options):
    exam = dt.simulate(people, items, options, mu_difficulty=-50, mu_log_discrimination=0)
    sure = (["question", "choice"], np.eye(options)[exam.truth["key"]])
    for draws, responses in [
        (made_up(exam), exam.responses),
        (made_up(exam, key=None, key_probability=sure), exam.responses),
        (made_up(exam, key=None), exam.responses.with_key(exam.key)),
    ]:
        result = dt.from_draws(draws, responses)
        assert dt.key_table(result)["answer"].to_dict() == exam.key.to_dict()
        assert (dt.person_table(result)["correct_low"] == items).all()


def test_keys_are_drawn_from_their_probabilities():
    probability = np.tile([0.7, 0.0, 0.3], (6, 1))
    draws = made_up(key=None, key_probability=(["question", "choice"], probability))
    result = dt.from_draws(draws, RESPONSES)
    key = result["posterior"]["key"].to_numpy()
    assert set(key.ravel()) == {0, 2}
    assert np.mean(key == 0) == pytest.approx(0.7, abs=4.5 * np.sqrt(0.21 / key.size))
    np.testing.assert_allclose(dt.key_table(result)["probability"], 0.7)


def test_other_variables_keep_their_labels_and_gain_the_items_names(tmp_path):
    shift = (["country", "question"], np.arange(12.0).reshape(2, 6))
    draws = made_up(
        coords={"country": ["Japan", "Chile"]}, shift=shift, guess=(["pupil"], [1] * 12)
    )
    result = assert_everything_works(draws, "own", tmp_path)
    found = result["posterior"]["shift"].sel(country="Chile", item="Item.3")
    np.testing.assert_allclose(found, 8, rtol=0.011)
    assert "guess" not in dt.item_table(result)  # this one belongs to the people


PEOPLE, ITEMS = RESPONSES.people, RESPONSES.items
EVEN = np.full((6, 3), 1 / 3)


@pytest.mark.parametrize(
    "changes, message",
    [
        ({"ability": None}, "no 'ability'.*'difficulty'"),
        ({"ability": (["pupil"], np.ones(11))}, r"'ability' has shape \(11,\).*\(12,\)"),
        ({"ability": (["pupil", "topic"], np.ones((12, 2)))}, "one value for each person"),
        ({"discrimination": ([], 1.0)}, "'discrimination'.*one value for each item"),
        ({"difficulty": (["question"], np.full(6, np.nan))}, "missing or infinite"),
        ({"coords": {"pupil": sorted(PEOPLE)}}, "person 'p10' at position 1.*'p2'"),
        ({"coords": {"question": ITEMS[::-1]}}, "item 'Item.6' at position 0"),
        ({"coords": {"item": ITEMS[::-1]}, "shift": (["item"], np.ones(6))}, "item 'Item.6'"),
        ({"shift": (["item"], np.ones(5))}, "'shift'.*each item"),
        ({"key": None}, "neither 'key' nor 'key_probability'"),
        ({"key": (["question"], KEY + 1)}, "count from 1"),
        ({"key": (["question"], KEY + 0.5)}, "must be a position"),
        ({"key": (["question"], np.full(6, -1))}, "must be a position"),
        ({"key_probability": (["choice", "question"], EVEN.T)}, r"\(3, 6\).*\(6, 3\)"),
        ({"key_probability": (["question", "choice"], np.log(EVEN))}, "logarithms"),
        (
            {"key_probability": (["question", "choice"], EVEN), "coords": {"choice": [3, 2, 1]}},
            "option 3 at position 0",
        ),
    ],
)
def test_an_error_names_the_cause(changes, message):
    with pytest.raises(ValueError, match=message):
        dt.from_draws(made_up(**changes), RESPONSES)


def test_what_is_not_draws_or_responses_is_named():
    with pytest.raises(TypeError, match="from_pyjags"):
        dt.from_draws({"ability": np.ones((12, 10, 2))}, RESPONSES)
    with pytest.raises(TypeError, match="exam.responses"):
        dt.from_draws(made_up(), EXAM)


@pytest.mark.parametrize("given_key", [False, True])
def test_a_key_from_1_is_noticed_even_if_the_last_option_is_never_right(given_key):
    table = pd.DataFrame("B", PEOPLE, ITEMS)
    responses = dt.Responses.from_wide(table, list("ABC"))
    if given_key:
        responses = responses.with_key({"Item.1": "B"})
    assert dt.from_draws(made_up(key=(["question"], np.full(6, 1))), responses).attrs["converged"]
    with pytest.raises(ValueError, match="count from 1"):
        dt.from_draws(made_up(key=(["question"], np.full(6, 2))), responses)


def test_a_table_of_answers_gives_away_another_order():
    draws = made_up()
    draws["observed_data"] = xr.Dataset({"answer": (["row", "column"], TABLE[::-1])})
    with pytest.raises(ValueError, match="order of responses.people"):
        dt.from_draws(draws, RESPONSES)


def test_chains_that_differ_are_reported():
    draws = made_up(gap=([], 1.0))
    assert dt.from_draws(draws, RESPONSES).attrs["converged"]
    draws["posterior"]["gap"][0] += 1
    draws["posterior"]["key"][0, :, 0] = (KEY[0] + 1) % 3
    draws["sample_stats"] = xr.Dataset({"diverging": (SAMPLE, np.ones((2, N), bool))})
    with pytest.warns(dt.ConvergenceWarning, match="differ on gap; .* 1 item.*100.0%.*diverged"):
        assert not dt.from_draws(draws, RESPONSES).attrs["converged"]


@pytest.mark.parametrize(
    "tool",
    [
        lambda result: dt.plots.item_curves(result, "Item.1").lines[0].get_ydata(),
        lambda result: dt.checks.option_shares(result)["expected"],
        lambda result: dt.adaptive.Bank(result).gains({}),
        lambda result: dt.checks.pointwise_log_likelihood(result, np.random.default_rng(0))[
            "answer"
        ],
    ],
)
def test_dares_curve_is_used_only_if_the_reader_says_so(tool, tmp_path):
    dt.from_draws(made_up(), RESPONSES).to_netcdf(tmp_path / "own.nc")
    with pytest.raises(ValueError, match="your own model.*curve='dare'"):
        tool(dt.load_fit(tmp_path / "own.nc"))
    with pytest.warns(dt.ConvergenceWarning):
        fit = dt.fit(RESPONSES, "dare", draws=20, tune=20, chains=1)
        own = dt.from_draws(fit, RESPONSES, curve="dare")
    np.testing.assert_array_equal(tool(own), tool(fit))


def test_a_curve_that_the_draws_contradict_is_refused():
    with pytest.raises(ValueError, match="'guess'.*even guesses"):
        dt.from_draws(made_up(guess=(["question"], np.full(6, 0.1))), RESPONSES, "dare")
    with pytest.raises(ValueError, match="'lure'"):
        dt.from_draws(made_up(), RESPONSES, "lure")


def test_item_curves_draws_the_readers_curve():
    def with_slips(ability, draws):
        return (1 - draws["slip"]) * ndtr(ability - draws["difficulty"])

    result = dt.from_draws(made_up(slip=([], 0.2)), RESPONSES)
    ability, chance = dt.plots.item_curves(result, "Item.2", curve=with_slips).lines[0].get_data()
    np.testing.assert_allclose(chance, 0.8 * ndtr(ability - EXAM.truth["difficulty"][1]), atol=0.01)


@pytest.mark.filterwarnings("ignore:Estimated shape parameter")
def test_models_with_their_answers_in_other_orders_are_compared_answer_by_answer(require):
    az, rng = require("arviz"), np.random.default_rng(shifted(0))
    terms = rng.normal(-rng.uniform(1, 3, 72), 0.05, (2, N, 72))
    first = dt.from_draws(with_terms(made_up(), terms, RESPONSES.answer), RESPONSES)

    # The same answers, with the people listed backwards and the answers shuffled.
    order = rng.permutation(72)
    backwards = RESPONSES.select(PEOPLE[::-1])
    codes = {name: getattr(backwards, name)[order] for name in ["person", "item", "answer"]}
    shuffled = dataclasses.replace(backwards, **codes)
    worse = terms[..., order] - 0.5
    second = dt.from_draws(with_terms(made_up(), worse, shuffled.answer), shuffled)

    row = az.compare({"first": first, "second": second}, round_to="none").loc["second"]
    assert abs(row["elpd_diff"]) == pytest.approx(72 * 0.5)
    assert row["dse"] == pytest.approx(0, abs=1e-6)  # paired wrongly, it would be about 7
    with pytest.warns(dt.ConvergenceWarning):
        fit = dt.fit(shuffled, "dare", draws=20, tune=20, chains=1, log_likelihood=True)
    assert fit["log_likelihood"]["person_item"].equals(first["log_likelihood"]["person_item"])
    assert fit["observed_data"]["answer"].equals(first["observed_data"]["answer"])
    assert responses_of(fit).to_wide().equals(shuffled.to_wide())


def test_a_blank_has_no_log_likelihood():
    table = RESPONSES.to_wide()
    table.iloc[0, 0] = None
    responses = dt.Responses.from_wide(table, [1, 2, 3])
    terms = np.broadcast_to(-np.arange(72.0).reshape(12, 6), (2, N, 12, 6))
    found = dt.from_draws(with_terms(made_up(), terms, TABLE), responses)["log_likelihood"]
    assert found.sizes["person_item"] == 71 and "p1, Item.1" not in found["person_item"]
    assert (found["answer"].sel(person_item="p2, Item.3") == -8).all()


@pytest.mark.parametrize(
    "observed, message",
    [
        (RESPONSES.answer[::-1], "cannot be matched"),
        ((TABLE == KEY).astype(int), "cannot be matched"),  # marks are other data than answers
        (np.zeros(6), "a term for each answer"),
    ],
)
def test_log_likelihoods_of_other_data_are_refused(observed, message):
    draws = with_terms(made_up(), np.zeros((2, N, *observed.shape)), observed)
    with pytest.raises(ValueError, match=message):
        dt.from_draws(draws, RESPONSES)
    del draws["log_likelihood"]  # as the message advises
    assert "log_likelihood" not in dt.from_draws(draws, RESPONSES)
