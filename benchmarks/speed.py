"""Effective draws a second, for every engine on the same two cores.

    python benchmarks/speed.py [blog] [class] [exam] [--jags]

Each engine runs two chains of 2,000 draws (fewer on the exam, and for JAGS). Warm-up is counted,
and compiling is not. An ESS is noisy, so the quick runs are repeated with several seeds. NUTS runs
at a target_accept of 0.8, which is quicker than our default.
"""

import sys
import warnings

import numpy as np
from arviz_stats.base import array_stats

import dare_teach as dt
from dare_teach.engines import nuts
from dare_teach.model import POPULATION

LURE = dt.Model(lures=True)  # with no safeguards, which would add the same time to every engine
CASES = {
    "blog": (lambda: dt.datasets.load("blog"), "blog", 2000),
    "class": (lambda: dt.simulate(people=30, items=40, lures=2.0, seed=2027), LURE, 2000),
    "exam": (lambda: dt.datasets.load("sat12"), LURE, 1000),
}
EACH = ["ability", "difficulty", "discrimination"]


def smallest_ess(result, names: list[str]) -> float:
    draws = (result["posterior"][name].to_numpy() for name in names)
    return min(np.min(array_stats.ess(x, chain_axis=0, draw_axis=1, method="bulk")) for x in draws)


def measure(responses, model, engine: str, draws: int, seeds: int, compiling: float) -> list[float]:
    """Means over the seeds: seconds, the two ESS, and divergences."""
    rows = []
    for seed in range(seeds):
        result = dt.fit(responses, model, engine, seed=seed, draws=draws, chains=2, progress=False)
        diverged = result["sample_stats"]["diverging"].sum() if "sample_stats" in result else 0
        ess = smallest_ess(result, POPULATION), smallest_ess(result, POPULATION + EACH)
        rows.append([result.attrs["seconds"] - compiling, *ess, int(diverged)])
    return np.mean(rows, axis=0).tolist()


def compile_seconds(responses, model, engine: str) -> float:
    """What an engine spends again in every fit. A fit of one step is all compiling."""
    fits = [dt.fit(responses, model, engine, draws=1, tune=1, chains=2) for _ in range(2)]
    return fits[1].attrs["seconds"]


def main(cases: list[str], with_jags: bool) -> None:
    warnings.simplefilter("ignore", dt.ConvergenceWarning)
    nuts.TARGET_ACCEPT = nuts.TARGET_ACCEPT_AT_CLIFFS = 0.8
    engines = ["gibbs", "pymc", "numpyro"] + (["jags", "jags-literal"] if with_jags else [])
    for case in cases:
        load, model, draws = CASES[case]
        responses, rates = load().responses, []
        print(f"\n{case}: {responses}\n")
        print("| engine | run s | ESS | ESS/s | gibbs is | ESS/s, all | divergences |")
        print("|---|--:|--:|--:|--:|--:|--:|")
        for engine in engines:
            compiling = compile_seconds(responses, model, engine)
            length = 500 if "jags" in engine else draws
            seeds = 1 if "jags" in engine or case == "exam" else 3
            seeds = 8 if engine == "gibbs" else seeds
            row = measure(responses, model, engine, length, seeds, compiling)
            seconds, ess, least, diverged = row
            rates.append(ess / seconds)
            print(
                f"| {engine} | {seconds:.1f} | {ess:.0f} | {rates[-1]:.1f} "
                f"| {rates[0] / rates[-1]:.1f}× | {least / seconds:.1f} | {diverged:.0f} |",
                flush=True,
            )


if __name__ == "__main__":
    main([name for name in sys.argv if name in CASES] or list(CASES), "--jags" in sys.argv)
