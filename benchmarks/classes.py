"""The default fit on classes: are sure answers right, are wrong keys found, and is anything lost?

Run: python benchmarks/classes.py FOLDER

FOLDER is laid out as for real_sets.py. Class n of every kind has seed n, counting from 0.
"""

import argparse
import warnings
from collections import Counter
from collections.abc import Iterator
from pathlib import Path

import numpy as np
import pandas as pd
from real_sets import DISPUTED, accuracy, confidence, find_key, load, mark, show

import dare_teach as dt
from dare_teach.simulation import Exam

SETS = ["sat12", "icar16", "tam_mc", "spm_ls"]
KEEN = {"sigma_difficulty": 1.0, "mu_log_discrimination": 0.0, "sigma_log_discrimination": 0.4}
DESIGNS = {
    "15 x 20, keen items": {"people": 15, "items": 20, "mu_difficulty": 0.5, **KEEN},
    "30 x 40, keen items": {"people": 30, "items": 40, "mu_difficulty": 0.5, **KEEN},
    "30 x 40, the blog's items": {"people": 30, "items": 40},
}


def classes(exams: dict[str, Exam], size: int, repeats: int) -> Iterator[tuple]:
    """Random classes from each set, with the undisputed part of its key and a random stream."""
    for name, exam in exams.items():
        for seed in range(repeats):
            rng = np.random.default_rng([seed, size, *name.encode()])
            people = rng.choice(exam.responses.people, size, replace=False).tolist()
            yield name, exam.responses.select(people), exam.key.drop(DISPUTED.get(name, [])), rng


def ratio(top: pd.Series, bottom: pd.Series | int = 1) -> str:
    """A ratio of sums over classes, with its standard error. Classes, not items, are the units."""
    bottom = bottom + 0 * top
    value = top.sum() / bottom.sum()
    return f"{value:.3f} ± {(top - value * bottom).sem() / bottom.mean():.3f}"


def sure_answers(exams: dict[str, Exam], repeats: int) -> None:
    rows = {}
    for size in [15, 30]:
        runs = pd.DataFrame(
            {"set": name} | confidence(mark(find_key(responses, "lure"), key))
            for name, responses, key, _ in classes(exams, size, repeats)
        )
        for name, part in [*runs.groupby("set"), ("all", runs)]:
            rows[f"{size} from {name}"] = {
                "classes": len(part),
                "share sure": ratio(part["sure"], part["answers"]),
                "right when sure": ratio(part["sure and right"], part["sure"]),
            }
    show("Sure answers in small classes", rows)


def negative_item_rest(responses: dt.Responses, key: pd.Series) -> pd.Series:
    """The usual rule: doubt an item whose marks correlate negatively with the rest of the score."""
    marks = (responses.to_wide()[key.index] == key).astype(float)
    rest = marks.rsub(marks.sum(axis=1), axis=0)
    return ((marks - marks.mean()) * (rest - rest.mean())).sum() < -1e-9  # the covariance's sign


def planted_keys(exams: dict[str, Exam], repeats: int, popular: bool) -> None:
    """Change two answers of the key: to a random wrong option, or to the most popular one."""
    rows, alarmed = {}, Counter()
    for size in [30, 100]:
        runs = []
        for name, responses, key, rng in classes(exams, size, repeats):
            given, planted = exams[name].key.copy(), rng.choice(key.index, 2, replace=False)
            for item in planted:
                j = responses.items.index(item)
                wrong = dict(zip(responses.options[j], responses.counts()[j], strict=False))
                del wrong[key[item]]
                given[item] = max(wrong, key=wrong.get) if popular else str(rng.choice([*wrong]))
            suspect = dt.key_table(dt.fit(responses, key=given, trust=0.9))["suspect"]
            flags = pd.DataFrame({"lure": suspect, "rule": negative_item_rest(responses, given)})
            alarms = flags.loc[key.index.drop(planted)]
            alarmed.update((size, name, item) for item in alarms.query("lure").index)
            found = flags.loc[planted].mean()
            runs.append(pd.concat({"found": found, "false alarms": alarms.sum()}))
        table = pd.DataFrame(runs)
        for method in ["lure", "rule"]:
            row = {what: ratio(table[what, method]) for what in ["found", "false alarms"]}
            rows[f"{size} people, {method}"] = {"classes": len(table)} | row
        gain = table["found", "lure"] - table["found", "rule"]
        rows[f"{size} people, difference"] = {"classes": len(table), "found": ratio(gain)}
    show(f"Two planted wrong keys, {'popular' if popular else 'random'}", rows)
    print("\nFalse alarms of lure, by class size, set and item:", alarmed.most_common())


def uniform_guesses(repeats: int) -> None:
    runs = []
    for name, design in DESIGNS.items():
        for seed in range(repeats):
            exam = dt.simulate(**design, seed=seed)
            shares = {m: accuracy(find_key(exam.responses, m), exam.key) for m in ["dare", "lure"]}
            runs.append({"design": name, "difference": shares["lure"] - shares["dare"]} | shares)
    table = pd.DataFrame(runs)
    rows = {
        name: {"classes": len(part)} | {x: ratio(part[x]) for x in ["dare", "lure", "difference"]}
        for name, part in [*table.groupby("design"), ("all", table)]
    }
    show("Share of the key recovered where guesses are uniform", rows)


if __name__ == "__main__":
    parts = ["sure", "planted", "uniform"]
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--sets", nargs="+", default=SETS)
    parser.add_argument("--parts", nargs="+", choices=parts, default=parts)
    parser.add_argument("--repeats", type=int, default=15, help="classes of each kind")
    args = parser.parse_args()
    warnings.simplefilter("ignore", dt.ConvergenceWarning)  # every fit counts, converged or not
    exams = {name: load(args.folder / name) for name in args.sets}
    if "sure" in args.parts:
        sure_answers(exams, args.repeats)
    if "planted" in args.parts:
        for popular in [False, True]:
            planted_keys(exams, args.repeats, popular)
    if "uniform" in args.parts:
        uniform_guesses(args.repeats)
