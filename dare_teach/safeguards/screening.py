"""Decide which answers count towards the key.

The model can explain a few sheets that agree on everything only as knowledge, so left alone it
makes them the key. Experts agree too, but on answers that the rest of the class bears out. So:

1. Hold back whatever agrees with a source more than the class's votes would suggest.
2. Fit the rest briefly, and judge every sheet again by what that fit forecasts. Repeat until
   nothing changes.
3. Let a group of like sheets count after all, if the others' answers point to it as the key.
"""

from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, replace

import numpy as np
import pandas as pd
from scipy.special import expit, softmax

from dare_teach.engines import Draws
from dare_teach.model import Model
from dare_teach.responses import Responses
from dare_teach.safeguards.echoes import PILE, SHORTEST_STRETCH, Sheets, best_echoes, lay_out
from dare_teach.safeguards.leanings import is_labelling_job
from dare_teach.safeguards.notes import write_notes
from dare_teach.safeguards.trial import Fitted, forecast, log_joint, only, trial_fit

# The prior odds of an echo, and the probability that holds one back. The first look is hasty on
# purpose: a trial can spare some honest sheets, but must have no copies in it.
FIRST_LOOK = {"odds": 0.1, "threshold": 0.5}
SECOND_LOOK = {"odds": 0.003, "threshold": 0.9}
MOST_TRIALS = 3
TRIAL_TRUST = 0.9  # at most: under a wrong key, the able would all look like copiers
LEVELS = np.linspace(-3.5, 3.5, 15)  # of ability


@dataclass(frozen=True)
class Screening:
    """Whether each answer ``counted``, and a note for each person. Most notes are empty."""

    counted: np.ndarray
    notes: np.ndarray


def screen(responses: Responses, model: Model, trust: float, rng: np.random.Generator) -> Screening:
    """Find the answers that are no evidence about the key, and say what was seen in each sheet."""
    r = responses
    if not (model.screen and can_be_screened(r)):
        return Screening(np.ones(len(r.answer), bool), np.full(len(r.people), "", object))
    sheets = lay_out(r if trust < 1 else replace(r, key={}))  # no sheet can prop up a certain key

    def fit_without(stretches: pd.DataFrame, model: Model, rng: np.random.Generator) -> Fitted:
        rest = only(r, answers_that_count(r, stretches))
        return trial_fit(rest, model, min(trust, TRIAL_TRUST), rng)

    held = held_back(r, sheets, share_of_votes(r), **FIRST_LOOK)
    for _ in range(MOST_TRIALS):
        if held.empty:
            break
        before = held
        held = held_back(r, sheets, honest_chance(r, fit_without(held, model, rng)), **SECOND_LOOK)
        if held.index.equals(before.index):
            break

    groups = held[held["kind"] == "sheet"].groupby("which").groups
    if groups:
        originals = pd.DataFrame({"start": 0, "stop": len(r.items)}, index=list(groups))
        left_out = originals.combine_first(held[["start", "stop"]])
        # A crowd that knows little shows the key only by its votes, which lures explain away.
        models = [model, replace(model, lures=False)]
        with ThreadPoolExecutor() as pool:
            judges = list(pool.map(fit_without, [left_out] * 2, models, rng.spawn(2)))
        held = held.drop(experts(r, sheets, groups, judges))
    return Screening(answers_that_count(r, held), write_notes(r, sheets, held))


def can_be_screened(responses: Responses) -> bool:
    """Sheets can be compared where people sat much the same paper, and it is not very short."""
    n_people, n_items = len(np.unique(responses.person)), len(responses.items)
    filled = len(responses.answer) / (len(responses.people) * n_items)
    enough = n_people > 2 and n_items >= SHORTEST_STRETCH
    return enough and filled >= 0.1 and not is_labelling_job(responses)


def share_of_votes(r: Responses) -> np.ndarray:
    """Each answer's share of the other people's votes, with one more vote for every option."""
    counts = r.counts()
    return counts[r.item, r.answer] / (counts.sum(axis=1) - 1 + r.n_options)[r.item]


def honest_chance(r: Responses, trial: Fitted) -> np.ndarray:
    """Each answer's chance at its giver's ability. Agreeing on the key is never a surprise."""
    chance = forecast(trial, r, LEVELS)
    ability = softmax(log_joint(r, chance, LEVELS), axis=0).astype(np.float32)
    expected = np.sum(ability[:, r.person] * chance, axis=0)
    return np.maximum(expected, trial.key_probability[r.item, r.answer])


def held_back(
    r: Responses, sheets: Sheets, chance: np.ndarray, odds: float, threshold: float
) -> pd.DataFrame:
    """The echoes whose probability passes the ``threshold``, with the items that they cover.

    The share of the others who echo the same source is added to an echo's prior odds. So eight
    partial copies are caught on evidence that would not do for one.
    """
    n_people, n_items = sheets.answers.shape
    honest = np.ones((n_people, n_items), np.float32)
    honest[r.person, r.item] = chance
    echoes = best_echoes(sheets, honest)
    kind, prior, evidence = (echoes[name].to_numpy() for name in ["kind", "prior", "evidence"])
    source = echoes.groupby(["kind", "which"]).ngroup().to_numpy()
    probability = (evidence + np.log(prior) > 0).astype(float)
    for _ in range(20):
        company = np.bincount(source, probability)[source] - probability
        company[kind == "key"] = 0  # many people may earn full marks
        probability = expit(evidence + np.log(odds * prior + company / n_people))
    is_held = probability > threshold

    # Like sheets that make up 1% of a class cannot sway its key, and over half of it are the class.
    share = (1 + np.bincount(source, is_held)[source]) / min(n_people, PILE)
    held = echoes[is_held & ((kind != "sheet") | ((share > 0.01) & (share <= 0.5)))]

    start = (held["start"] - held["which"] * (held["kind"] == "habit")).clip(lower=0)
    nearly_all = held["stop"] - start > n_items * 2 / 3
    held = held.assign(start=start.mask(nearly_all, 0), stop=held["stop"].mask(nearly_all, n_items))
    return with_shared_habits(held)


def with_shared_habits(held: pd.DataFrame) -> pd.DataFrame:
    """Sheets that agree only where one of them follows a habit have that habit, and no more."""
    copies = held[held["kind"] == "sheet"]
    original = held.reindex(copies["which"]).set_index(copies.index)
    within = (original["start"] <= copies["start"]) & (copies["stop"] <= original["stop"])
    habits = original.loc[within & (original["kind"] == "habit"), ["kind", "which"]]
    held.update(habits.astype({"which": int}))
    return held


def experts(r: Responses, sheets: Sheets, groups: dict, judges: list[Fitted]) -> list[int]:
    """The members of each group whose original is likelier an expert's sheet than an ordinary one.

    The ``judges`` are fits to the other sheets. Two experts who are each right with probability p
    agree on about p * p of the items, so a group's agreement says how good it would have to be.
    """
    originals = only(r, np.isin(r.person, list(groups)))
    chance = forecast(judges[0], originals, LEVELS)
    as_ordinary = np.logaddexp.reduce(log_joint(originals, chance, LEVELS), axis=0)
    is_key = np.array([fit.key_probability[originals.item, originals.answer] for fit in judges])
    as_slip = (1 - is_key) / (r.n_options[originals.item] - 1)
    found = []
    for original, members in groups.items():
        first, rest = sheets.answers[original], sheets.answers[members]
        agreement = np.mean((rest == first)[(rest >= 0) & (first >= 0)])
        right, own = min(np.sqrt(agreement), 0.98), originals.person == original
        as_expert = np.log(right * is_key[:, own] + (1 - right) * as_slip[:, own]).sum(1).max()
        odds = 1 if agreement < 0.95 else 0.02  # experts slip apart, and copies seldom do
        if as_expert + np.log(odds) > as_ordinary[original]:
            found += list(members)
    return found


def answers_that_count(responses: Responses, stretches: pd.DataFrame) -> np.ndarray:
    """All but each person's stretch. An item that would be left with no answers keeps them."""
    start, stop = np.zeros((2, len(responses.people)), int)
    start[stretches.index], stop[stretches.index] = stretches["start"], stretches["stop"]
    person, item = responses.person, responses.item
    counted = (item < start[person]) | (item >= stop[person])
    return counted | (np.bincount(item, counted)[item] == 0)


def with_all_abilities(
    responses: Responses, counted: np.ndarray, fitted: Fitted, rng: np.random.Generator
) -> Draws:
    """The draws, in which a sheet that did not count has an ability too, from all its answers."""
    people, draws = np.unique(responses.person[~counted]), fitted.draws
    if not len(people):
        return draws
    levels, step = np.linspace(-4, 4, 81, retstep=True)
    theirs = only(responses, np.isin(responses.person, people))
    joint = log_joint(theirs, forecast(fitted, theirs, levels), levels)
    ability = draws.posterior["ability"].copy()
    for person in people:
        level = rng.choice(levels, draws.shape, p=softmax(joint[:, person]))
        ability[..., person] = level + rng.uniform(-step / 2, step / 2, draws.shape)
    return replace(draws, posterior=draws.posterior | {"ability": ability})
