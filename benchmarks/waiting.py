"""How long a user waits for a default fit, beside crowd-kit's GLAD and another checkout.

    python benchmarks/waiting.py FOLDER/rte FOLDER/web 25000x40 --glad --against ../older

A job is a folder that holds responses.csv, or a simulated exam: PEOPLExITEMS, or
PEOPLExITEMSxBLANKS for a sparse one. Each fit runs in a process of its own, after a small fit that
loads the compiled code. The other checkout is stopped once it has taken --patience times as long.
"""

import argparse
import json
import os
import resource
import subprocess
import sys
import time
import warnings
from pathlib import Path
from threading import Timer

import pandas as pd

HERE = Path(__file__).resolve()


def load(job: str):
    import dare_teach as dt

    if Path(job).is_dir():
        table = pd.read_csv(Path(job, "responses.csv"), dtype=str, keep_default_na=False)
        return dt.Responses.from_long(table)
    people, items, *blanks = job.split("x")
    return dt.simulate(int(people), int(items), blanks=float(*blanks)).responses


def measure(job: str, method: str, limit: float) -> None:
    """Print the seconds, the peak memory and the outcome. After ``limit`` seconds, give up."""
    import dare_teach as dt

    def fit(responses) -> str:
        if method == "ours":
            return dt.fit(responses, progress=False).attrs["problems"] or "converged"
        from crowdkit.aggregation import GLAD

        label = pd.factorize(responses.to_frame()["answer"], sort=True)[0]
        codes = {"worker": responses.person, "task": responses.item, "label": label}
        GLAD().fit_predict(pd.DataFrame(codes, dtype=int))
        return ""

    def report(outcome: str) -> None:
        megabytes = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1024  # on Linux
        print(json.dumps([time.perf_counter() - began, megabytes, outcome]), flush=True)
        os._exit(0)

    warnings.simplefilter("ignore")
    fit(dt.simulate(60, 5).responses)
    responses = load(job)
    Timer(limit, report, ["stopped"]).start()
    began = time.perf_counter()
    report(fit(responses))


def apart(checkout: Path, job: str, method: str, limit: float = 86_400) -> list:
    """Run ``measure`` in a new process, which imports the package from this checkout."""
    paths = os.pathsep.join([str(checkout), str(HERE.parent), os.environ.get("PYTHONPATH", "")])
    code = f"from waiting import measure; measure({job!r}, {method!r}, {limit})"
    command = [sys.executable, "-P", "-c", code]
    return json.loads(subprocess.check_output(command, env=os.environ | {"PYTHONPATH": paths}))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("jobs", nargs="+")
    parser.add_argument("--glad", action="store_true", help="needs crowd-kit")
    parser.add_argument("--against", type=Path, help="another checkout of this project")
    parser.add_argument("--patience", type=float, default=1000)
    args = parser.parse_args()
    for job in args.jobs:
        seconds, megabytes, outcome = apart(HERE.parents[1], job, "ours")
        line = f"{Path(job).name}: {seconds:.1f} s, {megabytes:.0f} MB, {outcome}"
        if args.glad:
            theirs = apart(HERE.parents[1], job, "GLAD")[0]
            line += f" | GLAD {theirs:.1f} s, {theirs / seconds:.1f}×"
        if args.against:
            theirs, _, outcome = apart(args.against, job, "ours", args.patience * seconds)
            line += f" | other {theirs:.1f} s, {theirs / seconds:.1f}×, {outcome}"
        print(line, flush=True)


if __name__ == "__main__":
    main()
