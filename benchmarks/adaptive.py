"""Adaptive testing: 12 chosen questions against 40 random ones.

Run: python benchmarks/adaptive.py [--banks 10] [--people 1000]
"""

import argparse

import numpy as np
import pandas as pd

import dare_teach as dt

ITEMS = dict(
    mu_difficulty=0, sigma_difficulty=1.5, mu_log_discrimination=0, sigma_log_discrimination=0.5
)


def errors(seed: int, people: int) -> pd.Series:
    """The RMSE of new people's abilities, in a bank of 200 items fitted to 500 others."""
    exam, rng = dt.simulate(500 + people, 200, seed=seed, **ITEMS), np.random.default_rng(seed)
    bank = dt.adaptive.Bank(dt.fit(exam.responses.select(exam.responses.people[:500])))
    rows = []
    for sheet in exam.responses.to_wide().iloc[500:].to_dict("records"):
        answers, row = {}, {}
        for n in range(1, 13):
            item = bank.next_item(answers)
            answers[item] = sheet[item]
            if n in (8, 10, 12):
                row[f"{n} chosen"] = bank.score(answers).ability
        shuffled = {item: sheet[item] for item in rng.permutation(bank.items)[:40]}
        rows.append(row | {"40 random": bank.score(shuffled).ability})
    return (pd.DataFrame(rows).sub(exam.truth["ability"][500:], axis=0) ** 2).mean() ** 0.5


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--banks", type=int, default=10, help="how many banks")
    parser.add_argument("--people", type=int, default=1000, help="new people for each bank")
    arguments = parser.parse_args()
    seeds = range(1, arguments.banks + 1)
    table = pd.DataFrame([errors(seed, arguments.people) for seed in seeds], seeds)
    table["advantage of 12"] = table["40 random"] - table["12 chosen"]
    print(pd.concat([table, table.agg(["mean", "sem"])]).round(3).to_string())
