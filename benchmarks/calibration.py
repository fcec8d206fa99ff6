"""Simulation-based calibration of the gibbs engine (Talts et al. 2018).

Draw the unknowns from the priors, draw answers from them, and fit. The truth is then one more draw
from the posterior, so its rank among a correct sampler's draws is uniform. The simulation and the
likelihood here are written from the model's description, and share no code with the sampler.

Run: python benchmarks/calibration.py [replications]
"""

import sys
import warnings
from dataclasses import dataclass
from time import process_time

import numpy as np
import pandas as pd
from scipy import stats
from scipy.special import gammaln, log_ndtr, ndtr

import dare_teach as dt
from dare_teach.model import POPULATION

PLAIN = {"dare": dt.Model(), "lure": dt.Model(lures=True)}  # with every sheet counted, and no traps
KEPT, APART = 39, 8  # draws to rank the truth among, and how many draws lie between them
TRUST = 0.7  # in a given key, which says that the first item's answer is its first option
BANDS = [0, 0.4, 0.6, 0.8, 0.95, 1]  # of the likeliest answer's probability


@dataclass(frozen=True)
class Design:
    people: int
    options: tuple[int, ...]  # for each item
    blanks: float


DESIGNS = {
    "small": Design(12, (4, 3, 2, 5, 4, 4), 0.15),
    "crowded": Design(60, (4, 3, 2, 5, 4, 4, 3, 4), 0.05),  # enough answers for the jumps
}


def draw_truth(model, design, rng):
    """Every unknown from its prior, and each item's chances of guessing each option."""
    truth, n_items = {"ability": rng.normal(size=design.people)}, len(design.options)
    for name in ["difficulty", "log_discrimination"]:
        truth[f"mu_{name}"] = rng.normal(*getattr(model, f"mu_{name}"))
        truth[f"sigma_{name}"] = abs(rng.normal(0, getattr(model, f"sigma_{name}")))
        truth[name] = rng.normal(truth[f"mu_{name}"], truth[f"sigma_{name}"], n_items)
    raw_slope = np.exp(truth.pop("log_discrimination"))
    truth["discrimination"] = raw_slope / np.hypot(1, raw_slope / model.ceiling)
    truth["key"] = rng.integers(design.options)
    truth["key"][0] = 0 if rng.random() < TRUST else rng.integers(1, design.options[0])
    shares = [np.full(k, 1 / k) for k in design.options]
    if model.lures:
        truth["alpha_wrong"] = rng.lognormal(*model.log_alpha_wrong)
        for j, k in enumerate(design.options):
            if k > 2:
                guess = rng.beta(model.alpha_key, (k - 1) * model.alpha_key)
                wrong = rng.dirichlet(np.full(k - 1, truth["alpha_wrong"]))
                shares[j] = np.insert((1 - guess) * wrong, truth["key"][j], guess)
        truth["guess"] = np.array([own[k] for own, k in zip(shares, truth["key"], strict=True)])
    return truth, shares


def draw_answers(truth, shares, design, rng):
    """A (person, item) array of options, with -1 for a blank."""
    chance = ndtr(truth["discrimination"] * (truth["ability"][:, None] - truth["difficulty"]))
    guesses = np.column_stack([rng.choice(len(own), design.people, p=own) for own in shares])
    answers = np.where(rng.random(chance.shape) < chance, truth["key"], guesses)
    return np.where(rng.random(chance.shape) < design.blanks, -1, answers)


def as_responses(answers, design):
    people, items = map(range, answers.shape)
    labels, options = range(max(design.options)), dict(enumerate(map(range, design.options)))
    cells = np.indices(answers.shape).reshape(2, -1)
    return dt.Responses.from_codes(people, items, labels, *cells, answers.ravel(), options)


def log_likelihood(x, answers, design):
    """Of all the answers, for each row of ``x``. The wrong options' shares are integrated out."""
    k, key = np.array(design.options), x["key"][:, None]
    z = x["discrimination"][:, None] * (x["ability"][..., None] - x["difficulty"][:, None])
    log_wrong = log_ndtr(-z) + np.log1p(-x.get("guess", 1 / k))[..., None, :]
    right, wrong = answers == key, (answers != key) & (answers >= 0)
    total = (right * np.log(-np.expm1(log_wrong)) + wrong * log_wrong).sum(axis=1)
    if "alpha_wrong" not in x:
        return (total - wrong.sum(axis=1) * np.log(k - 1)).sum(axis=1)
    alpha = x["alpha_wrong"][:, None]
    for option in range(k.max()):
        total += gammaln(alpha + (wrong & (answers == option)).sum(axis=1)) - gammaln(alpha)
    total += gammaln((k - 1) * alpha) - gammaln((k - 1) * alpha + wrong.sum(axis=1))
    return total.sum(axis=1)


def replicate(model, fitted, design, rng):
    """One exam: the rank of each true value, and each likeliest answer's probability and fate."""
    truth, shares = draw_truth(model, design, rng)
    answers = draw_answers(truth, shares, design, rng)
    run = {"seed": int(rng.integers(2**31)), "draws": KEPT * APART, "tune": 100, "chains": 1}
    with warnings.catch_warnings(action="ignore", category=dt.ConvergenceWarning):  # of one chain
        result = dt.fit(as_responses(answers, design), fitted, key={0: 0}, trust=TRUST, **run)

    posterior = result["posterior"].to_dataset()
    x = {n: np.array([true, *posterior[n].values[0, ::APART]]) for n, true in truth.items()}
    watched = {n: x[n] for n in [*POPULATION, "alpha_wrong"] if n in x}
    for n in ["ability", "difficulty", "discrimination", "guess"]:
        watched |= {f"{n}[{i}]": x[n][:, i] for i in (0, 1) if n in x}
    watched["mean ability"], watched["sd of ability"] = x["ability"].mean(1), x["ability"].std(1)
    watched["log-likelihood"] = log_likelihood(x, answers, design)
    probability = result["answer_key"]["probability"].values[0]
    ranks = {n: np.sum(values[1:] < values[0]) for n, values in watched.items()}
    return ranks, probability.max(axis=1), probability.argmax(axis=1) == truth["key"]


def calibrate(model, design, replications, seed=0, fitted=None):
    """The ranks (exam, quantity), and the stated probabilities and the hits (exam, item).

    The exams come from ``model``. To see the test fail, give another model to be ``fitted``.
    """
    streams = np.random.default_rng([seed, model.lures, design.people]).spawn(replications)
    exams = [replicate(model, fitted or model, design, rng) for rng in streams]
    ranks, stated, hits = zip(*exams, strict=True)
    return pd.DataFrame(ranks), np.array(stated), np.array(hits)


def z_scores(ranks, stated, hits):
    """Departures from calibration, in standard errors. A correct sampler's are standard normal.

    Ranks that lean to one side show a bias. Ranks that crowd at both ends, or in the middle, show
    a posterior that is too narrow, or too wide. An exam's items err together, so they count as one.
    """
    found, uniform = {}, np.arange(KEPT + 1) - KEPT / 2
    for kind, measure in [("lean", np.positive), ("ends", np.square)]:
        gaps = measure(ranks - KEPT / 2).mean() - measure(uniform).mean()
        found |= (
            (gaps / measure(uniform).std() * len(ranks) ** 0.5).add_suffix(f": {kind}").to_dict()
        )
    surplus = (hits - stated).sum(axis=1)
    return pd.Series(found | {"key": surplus.mean() / stats.sem(surplus)})


def limit(n_scores, false_alarms=0.001):
    """The size that a correct sampler's largest z-score passes in at most this share of runs."""
    return stats.norm.isf(false_alarms / n_scores / 2)


if __name__ == "__main__":
    replications, scores, keys = int(sys.argv[1]) if sys.argv[1:] else 500, {}, []
    for name, model in PLAIN.items():
        for label, design in DESIGNS.items():
            ranks, stated, hits = calibrate(model, design, replications, seed=1)
            scores[name, label] = z_scores(ranks, stated, hits)
            keys.append(pd.DataFrame({"stated": stated.ravel(), "right": hits.ravel()}))
    table, answers = pd.DataFrame(scores), pd.concat(keys)
    bands = answers.groupby(pd.cut(answers["stated"].to_numpy(), BANDS), observed=True)
    print(table.round(1).to_string(na_rep=""), end="\n\n")
    print(bands.mean().assign(answers=bands.size()).round(3), end="\n\n")
    z = table.stack([0, 1]).dropna()
    print(f"{replications} exams for each column, in {process_time():.0f} CPU seconds in all.")
    print(f"{len(z)} z-scores: sd {z.std():.2f}, largest {z.abs().max():.1f}.")
    print(f"A correct sampler stays under {limit(len(z)):.1f} in 999 runs of 1,000.")
    sys.exit(int(not z.abs().max() < limit(len(z))))
