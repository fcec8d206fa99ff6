"""Copies, habits and leanings do not mislead the default fit, and its doubt is honest."""

import numpy as np
import pandas as pd
import pytest
import xarray as xr
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy import stats
from scipy.special import ndtr

import dare_teach as dt
from dare_teach.result import counted, stacked
from dare_teach.safeguards import trial
from dare_teach.safeguards.echoes import SHORTEST_STRETCH, best_stretch
from dare_teach.tables import chance_right

pytestmark = pytest.mark.filterwarnings("ignore::dare_teach.engines.diagnostics.ConvergenceWarning")
SHORT = {"chains": 2, "tune": 150, "draws": 150}
PLAIN = dt.Model(lures=True)


def sit(ability, key, rng, guesses=(0.25, 0.25, 0.25, 0.25), spread=1.0):
    """A table of answers A to D. ``guesses`` are the shares of everyone, or of each person."""
    knows = rng.random((len(ability), len(key))) < ndtr(
        np.array(ability)[:, None] - rng.normal(0, spread, len(key))
    )
    shares = np.broadcast_to(guesses, (len(ability), np.shape(guesses)[-1]))
    guessed = np.array([rng.choice(list("ABCD")[: len(p)], len(key), p=p) for p in shares])
    people = [f"p{i}" for i in range(len(ability))]
    return pd.DataFrame(np.where(knows, key, guessed), people, key.index)


def make_key(n_items, rng, letters="ABCD"):
    return pd.Series(rng.choice(list(letters), n_items), [f"Q{j + 1}" for j in range(n_items)])


def fit(table, *model, **settings):
    return dt.fit(dt.Responses.from_wide(table), *model, **SHORT | settings)


def error(result, key):
    return (dt.key_table(result)["answer"] != key).mean()


def notes(result):
    return dt.person_table(result)["note"].loc[lambda note: note != ""]


@pytest.fixture
def exam():
    """A class of 30, weakest first, and its key."""
    rng = np.random.default_rng(0)
    key = make_key(40, rng)
    return sit(np.linspace(-1.5, 1.5, 30), key, rng), key


# Sheets that are not evidence

FIVE = ["p3", "p9", "p14", "p19", "p24"]


@pytest.mark.parametrize(
    ("pattern", "seen"),
    [("C", "Gives C in 40 of 40"), ("ABCD", "pattern of 4"), ("AABBCC", "pattern of 6")],
)
def test_a_habit_does_not_count(exam, pattern, seen):
    table, key = exam
    table.loc[FIVE] = np.resize(list(pattern), 40)
    result = fit(table)
    assert error(result, key) <= 0.15
    assert list(notes(result).index) == FIVE and notes(result).str.contains(seen).all()


@pytest.mark.parametrize("rate", [1, 0.85])
def test_of_a_group_of_copies_one_counts(exam, rate):
    table, key = exam
    for n, person in enumerate(FIVE):
        copied = np.random.default_rng(n).random(40) < rate
        table.loc[person, copied] = table.loc["p0", copied]
    result = fit(table)
    assert error(result, key) <= 0.15
    assert len(notes(result)) == 5 and set(notes(result).index) < {*FIVE, "p0"}


def test_only_the_items_that_were_filled_in_are_left_out(exam):
    table, key = exam
    table.iloc[::3, -10:] = "C"
    result = fit(table)
    held = ~counted(result).reshape(table.shape)
    assert held[::3, -10:].mean() > 0.85 and held.sum() <= 125
    assert error(result, key) <= 0.15 and notes(result).str.contains("to Q40").all()


def test_a_sheet_that_did_not_count_keeps_its_score_and_ability(exam):
    table, key = exam
    table.loc["twin"], table.loc["p5"] = table.loc["p1"], "C"
    people = dt.person_table(fit(table, key=key))
    without = dt.person_table(fit(table.drop("twin"), PLAIN, key=key))
    assert people.loc[["twin", "p5"], "note"].str.endswith("towards the key.").all()
    assert list(people["correct"]) == list((table == key).sum(axis=1))
    assert people.loc["twin", "ability"] == people.loc["p1", "ability"]
    for person in ["p1", "p5"]:  # each has a posterior sd of about 0.5
        assert abs(people.loc[person, "ability"] - without.loc[person, "ability"]) < 0.5


def test_an_item_that_only_such_sheets_answered_still_gets_a_label(exam):
    table, _ = exam
    table["extra"] = None
    table.loc[FIVE] = "C"
    assert dt.key_table(fit(table)).loc["extra", "answer"] == "C"


def test_the_teachers_own_run_does_not_hide_the_keys_errors(exam):
    table, key = exam
    planted = (table == key).mean().nlargest(20).index[-5:]
    given = key.copy()
    given[planted] = key[planted].map(dict(zip("ABCD", "BCDA", strict=True)))
    table.loc["teacher"] = given
    result = fit(table, key=given, trust=0.9)
    assert notes(result).str.contains("given key").to_dict() == {"teacher": True}
    assert dt.key_table(result).loc[planted, "suspect"].sum() >= 4


@pytest.mark.parametrize(
    ("ability", "letters"),
    [
        pytest.param(np.linspace(-1.5, 1.5, 30), "ABCD", id="ordinary"),
        pytest.param(np.linspace(1, 4, 30), "ABCD", id="many get full marks"),
        pytest.param(np.linspace(-1, 2, 30), "A", id="the key is always A"),
        pytest.param([2.2] * 4 + [-1] * 46, "ABCD", id="a few experts"),
        pytest.param([9] * 12, "ABCD", id="everyone agrees"),
    ],
)
def test_honest_classes_count(ability, letters):
    rng = np.random.default_rng(1)
    key = make_key(40, rng, letters)
    result = fit(sit(ability, key, rng, spread=0.7))
    assert len(notes(result)) <= 1 and error(result, key) <= 0.1


def test_the_plain_models_count_every_sheet(exam):
    table, key = exam
    table.iloc[::4] = "C"
    assert all(notes(fit(table, model)).empty for model in ["dare", "blog"])
    assert error(fit(table, PLAIN), key) > 0.4 and error(fit(table), key) <= 0.15


def test_copies_are_found_among_more_sheets_than_are_compared_at_once():
    rng = np.random.default_rng(2)
    table = sit(rng.normal(size=1200), make_key(25, rng), rng)
    table.iloc[::20] = rng.choice(list("ABCD"), 25)
    held = notes(fit(table, draws=20)).index
    assert 55 <= len(held.intersection(table.index[::20])) < 60 and len(held) <= 65


def test_a_trial_of_a_large_exam_samples_every_version_and_learns_everyones_leanings(monkeypatch):
    """Rows take turns. One sits the first 40 items and guesses A; the next, the last 40 and B."""
    monkeypatch.setattr(trial, "ENOUGH_PEOPLE", 130)
    rng = np.random.default_rng(4)
    key = make_key(60, rng, "AB")
    table = sit(rng.normal(size=800), key, rng, [(0.9, 0.1), (0.1, 0.9)] * 400)
    table.iloc[::2, 40:] = table.iloc[1::2, :20] = None
    fitted = trial.trial_fit(dt.Responses.from_wide(table), dt.Model(leanings=True), 1.0, rng)
    certainty, to_a = fitted.key_probability.max(axis=1), fitted.leanings["A"]
    assert min(np.median(certainty[:20]), np.median(certainty[40:])) > 0.95
    assert to_a.iloc[::2].median() > 0.6 and to_a.iloc[1::2].median() < 0.4


@given(st.lists(st.floats(-5, 5), min_size=2, max_size=15))
def test_the_best_stretch_is_the_best_of_all(gains):
    n = len(gains)

    def total(start, stop):
        return sum(gains[start:stop]) - np.log(n) * (int(start > 0) + int(stop < n))

    shortest = min(SHORTEST_STRETCH, n)
    best = max(total(a, b) for a in range(n) for b in range(a + shortest, n + 1))
    value, start, stop = (x[0] for x in best_stretch(np.array([gains])))
    assert value == pytest.approx(best, abs=1e-9) and total(start, stop) == pytest.approx(best)


@settings(max_examples=25)
@given(
    people=st.integers(1, 12),
    items=st.integers(1, 12),
    letters=st.sampled_from(["A", "AB", "ABCD"]),
    blanks=st.sampled_from([0, 0.5]),
    copies=st.integers(0, 6),
    seed=st.integers(0, 99),
)
def test_any_small_table_gives_whole_tables(people, items, letters, blanks, copies, seed):
    rng = np.random.default_rng(seed)
    table = pd.DataFrame(rng.choice(list(letters), (people, items)), dtype=object)
    table.iloc[:copies] = table.iloc[0].to_numpy()
    table = table.mask(rng.random(table.shape) < blanks)
    table.iloc[0, 0] = "A"
    result = fit(table, key={"0": "A"}, trust=0.9, draws=10, tune=10)
    np.testing.assert_allclose(result["answer_key"]["probability"].sum("option"), 1, rtol=1e-5)
    assert list(dt.key_table(result)["answer"].notna()) == list(table.notna().any())
    assert list(dt.person_table(result)["ability"].notna()) == list(table.notna().any(axis=1))


# Leanings


def sit_true_or_false(n_items):
    """Guessers say A four times in five."""
    rng = np.random.default_rng(3)
    key = make_key(n_items, rng, "AB")
    return sit(rng.normal(-0.3, 1, 25), key, rng, guesses=(0.8, 0.2)), key


@pytest.fixture(scope="module")
def true_or_false():
    return sit_true_or_false(150)


def test_a_shared_leaning_does_not_pass_for_knowledge():
    table, key = sit_true_or_false(400)  # enough that a few near ties cannot decide it
    result, plain = fit(table), fit(table, "dare")
    sure = dt.key_table(result).query("probability >= 0.95")["answer"]
    assert error(result, key) < error(plain, key)
    wrong = (sure != key[sure.index]).sum()
    assert stats.binomtest(wrong, len(sure), 0.05, "greater").pvalue > 0.001
    assert 0.6 < result["constant_data"]["leaning"].sel(label="A").mean() < 0.9


def test_the_checks_use_the_leanings(true_or_false):
    fits = [fit(true_or_false[0], model, log_likelihood=True) for model in ["lure", "dare"]]
    leaning, even = (float(x["log_likelihood"]["answer"].mean()) for x in fits)
    shares = dt.checks.option_shares(fits[0], groups=2).isel(group=0, option=0)
    assert leaning > even + 0.02
    assert abs((shares["observed"] - shares["expected"]).mean()) < 0.04


def test_item_curves_and_the_bank_use_the_leanings(true_or_false):
    """Someone who knows nothing is right more often where the key is the label that most guess."""
    table, key = true_or_false
    result = fit(table)
    lean = float(result["constant_data"]["leaning"].sel(label="A").mean())
    guessing = chance_right(result, np.arange(len(key)), np.array([-1e6]))[0]
    np.testing.assert_allclose(guessing, np.where(stacked(result, "apparent_key"), 1 - lean, lean))
    bank = dt.adaptive.Bank(result)
    weakest = np.mean([bank.chances(item)["A"].iloc[0] for item in key.index])
    assert abs(weakest - lean) < abs(weakest - 0.5)


def test_busy_workers_who_favour_one_label_do_not_take_over_a_job():
    rng = np.random.default_rng(4)
    key = make_key(400, rng)
    guesses = [(0.94, 0.02, 0.02, 0.02)] * 3 + [(0.25,) * 4] * 30
    table = sit([-3] * 3 + [0.3] * 30, key, rng, guesses)
    table = table.where(rng.random(table.shape) < np.array([0.9] * 3 + [0.12] * 30)[:, None])
    result = fit(table)
    assert error(result, key) < 0.3 and error(fit(table, PLAIN), key) > 0.5
    assert notes(result).empty and dt.key_table(result)["answer"].notna().all()


@pytest.mark.parametrize(
    ("engine", "library"),
    [("jags", "pyjags"), ("jags-literal", "pyjags"), ("pymc", "nutpie"), ("numpyro", "numpyro")],
)
def test_every_engine_has_the_safeguards(engine, library, require):
    require(library)
    rng = np.random.default_rng(5)
    table = sit(np.linspace(-2, 1, 10), make_key(16, rng, "AB"), rng, guesses=(0.85, 0.15))
    table.loc["p0"] = list("AB" * 8)
    other, ours = fit(table, "lure", engine, draws=300), fit(table, draws=2000)
    xr.testing.assert_identical(other["constant_data"].dataset, ours["constant_data"].dataset)
    theirs, leaning, even = (
        x["answer_key"]["probability"].mean("chain") for x in [other, ours, fit(table, "dare")]
    )
    assert abs(theirs - leaning).mean() < min(0.04, abs(theirs - even).mean() / 2)


def test_a_fit_with_notes_and_leanings_is_saved_whole(true_or_false, tmp_path):
    table = true_or_false[0].copy()
    table.loc["p0"] = list("AB" * 75)
    first = fit(table, draws=10)
    first.to_netcdf(tmp_path / "fit.nc")
    second = dt.load_fit(tmp_path / "fit.nc")
    xr.testing.assert_identical(first, second)
    assert "p0" in notes(second) and counted(second).dtype == bool


# Traps


def test_an_inferred_answer_is_never_surer_than_traps_allow(exam):
    table, key = exam
    result = fit(table, key=key[:3], draws=1000)
    probability = dt.key_table(result)["probability"]
    assert (probability[:3] == 1).all() and 0.96 < probability[3:].max() < 0.971
    has_trap = (stacked(result, "key") != stacked(result, "apparent_key"))[:, 10]
    assert stats.binomtest(has_trap.sum(), len(has_trap), 0.03).pvalue > 1e-4


def test_a_suspect_answer_may_still_be_a_trap(exam):
    table, key = exam
    easiest = (table == key).mean().idxmax()
    wrong = min(set("ABCD") - {key[easiest]})
    row = dt.key_table(fit(table, key={easiest: wrong}, trust=0.9)).loc[easiest]
    trap, slip = 0.9 * 0.03, 0.1
    assert row["suspect"]
    assert row["given_probability"] == pytest.approx(trap / (trap + slip), abs=0.02)


@pytest.mark.parametrize("traps", [0, 0.25])
def test_given_answers_teach_the_rate_of_traps(traps):
    rng = np.random.default_rng(6)
    apparent = make_key(300, rng)
    table = sit(rng.normal(0.5, 1, 20), apparent, rng)
    trapped = np.arange(300) % 100 < 100 * traps
    key = apparent.mask(trapped, apparent.map(dict(zip("ABCD", "BCDA", strict=True))))
    result = fit(table, key=key[:100])
    found = dt.key_table(result)[100:]
    assert abs(result.attrs["trap_rate"] - traps) < 0.06
    assert abs(found["probability"].mean() - (found["answer"] == key[100:]).mean()) < 0.06
    drawn = (
        stacked(result, "key")
        == result["answer_key"]["probability"].mean("chain").argmax("option").values
    )
    assert drawn[:, 100:].mean() == pytest.approx(found["probability"].mean(), abs=0.02)


def test_a_few_corrections_do_not_teach_the_rate(exam):
    table, key = exam
    corrections = key[:4].map(dict(zip("ABCD", "BCDA", strict=True)))
    assert fit(table, key=corrections).attrs["trap_rate"] == pytest.approx(0.03, abs=0.002)
