"""Seconds for every public function, beside the fit's own, on a small exam and three large ones.

Run: python benchmarks/functions.py [--draws 50]

The sizes are people × items. The small exam gets a default fit. The large ones get a short fit, of
`--draws` draws a chain. Imports and compiling are left out: command.py times whole processes.
"""

import argparse
import tempfile
import time
import timeit
import warnings
from collections.abc import Callable, Iterator
from pathlib import Path

import arviz as az
import numpy as np
import pandas as pd
import xarray as xr
from command import timed_command
from matplotlib import pyplot as plt

import dare_teach as dt
from dare_teach.reading import read_key
from dare_teach.result import responses_of
from dare_teach.simulation import Exam

POPULATION = dict(sigma_difficulty=1.2, mu_log_discrimination=0, sigma_log_discrimination=0.4)
EXAMS = {
    "35 × 25": dict(people=35, items=25),
    "8,000 × 60": dict(people=8000, items=60, options=5, blanks=0.03),
    "45 × 7,000": dict(people=45, items=7000),
    "900 × 5,000, sparse": dict(people=900, items=5000, options=20, blanks=0.992),
}

type Jobs = Iterator[tuple[str, Callable[[], object]]]


def data_jobs(exam: Exam, folder: Path) -> Jobs:
    """All that comes before a fit."""
    r, wide, long = exam.responses, exam.responses.to_wide(), exam.responses.to_frame()
    long.to_csv(folder / "answers.csv", index=False)
    exam.key[long["item"].unique()].to_csv(folder / "right.csv")  # a long file omits the rest
    yield "read_responses", lambda: dt.read_responses(folder / "answers.csv")
    yield "read_key", lambda: read_key(folder / "right.csv", items=r.items)
    yield "from_long", lambda: dt.Responses.from_long(long)
    yield "from_wide", lambda: dt.Responses.from_wide(wide)
    yield "to_frame", r.to_frame
    yield "to_wide", r.to_wide
    yield "with_key", lambda: r.with_key(exam.key)
    yield "select", lambda: r.select(r.people[::2])


def fit_jobs(exam: Exam, result: xr.DataTree, folder: Path) -> Jobs:
    """All that is done with a fit."""
    items = result["posterior"]["item"].values.tolist()  # a long file omits unanswered items
    key, rng = exam.key[items], np.random.default_rng(0)
    for table in [dt.key_table, dt.person_table, dt.item_table]:
        yield table.__name__, lambda table=table: table(result)
    yield "to_netcdf", lambda: result.to_netcdf(folder / "fit.nc")
    yield "load_fit", lambda: dt.load_fit(folder / "fit.nc")

    own = result["posterior"].to_dataset()[["ability", "difficulty", "discrimination", "key"]]
    draws, responses = xr.DataTree.from_dict({"posterior": own}), responses_of(result)
    yield "from_draws", lambda: dt.from_draws(draws, responses)

    made = {}  # what one job makes for the next
    yield "option_shares", lambda: made.update(shares=dt.checks.option_shares(result))
    few = result.isel(draw=slice(50))
    terms = dt.checks.pointwise_log_likelihood
    yield "log-likelihoods of 200 draws", lambda: made.update(terms=terms(few, rng))
    few["log_likelihood"] = made.pop("terms")
    yield "az.loo on 800 answers", lambda: az.loo(few.isel(person_item=slice(800)))

    for name, *arguments in [
        ("recovery", result, exam.truth, "ability"),
        ("confusion", result, key),
        ("posteriors", {"fit": result}),
        ("item_curves", result, items[:4]),
        ("option_check", made["shares"], items[0]),
    ]:
        plot = getattr(dt.plots, name)
        yield f"plots.{name}", lambda plot=plot, given=arguments: plot(*given).figure.canvas.draw()
        plt.close("all")

    yield "Bank", lambda: made.update(bank=dt.adaptive.Bank(result))
    bank, answers = made["bank"], key[:12].to_dict()
    yield "Bank.chances", lambda: bank.chances(items[0])
    for name in ["posterior", "score", "gains", "next_item"]:
        yield f"Bank.{name}", lambda name=name: getattr(bank, name)(answers)


def seconds_for(size: dict, flags: list[str], folder: Path) -> dict[str, float]:
    """One column of the table."""
    began = time.perf_counter()
    exam = dt.simulate(seed=11, lures=2.0, **size, **POPULATION)
    seconds = {"simulate": time.perf_counter() - began} | timed(data_jobs(exam, folder))
    result, fitting, rest = timed_command(folder / "answers.csv", folder / "out", *flags)
    first = {
        "**fit**": fitting,
        "of which outside the sampler": fitting - result.attrs["seconds"],
        "the command, less its fit": rest,
    }
    keyed = timed_command(
        folder / "answers.csv", folder / "out", "--key", str(folder / "right.csv"), *flags
    )
    first["with a key, the command's fits"], first["and the rest of it"] = keyed[1:]
    return first | seconds | timed(fit_jobs(exam, result, folder))


def timed(jobs: Jobs) -> dict[str, float]:
    return {name: timeit.timeit(job, number=1) for name, job in jobs}


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--draws", default="50")
    short, columns = ["--draws", parser.parse_args().draws], {}
    warnings.simplefilter("ignore")  # az.loo warns of so few draws
    with tempfile.TemporaryDirectory() as work:
        seconds_for(dict(people=60, items=25), short, Path(work))  # to import and compile
    for name, size in EXAMS.items():
        with tempfile.TemporaryDirectory() as work:
            columns[name] = seconds_for(size, short if size["items"] > 25 else [], Path(work))
    print(pd.DataFrame(columns).to_markdown(floatfmt=".3f"))
    for name in ["blog", "sat12", "icar16", "fims"]:
        print(f"\ndatasets.load({name!r}):", end=" ")
        print(f"{timeit.timeit(lambda name=name: dt.datasets.load(name), number=1):.2f} s")
