"""What the engines share: chains side by side, under one progress bar."""

import sys
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor, wait
from threading import Event

import numpy as np
from tqdm import tqdm

from dare_teach.engines import Draws
from dare_teach.model import POPULATION, Model

# A chain takes one step each time it is called, and returns a draw. It is told if this is warm-up.
type Chain = Callable[[bool], Draws]


def variables(model: Model) -> list[str]:
    """The continuous unknowns, which every engine returns."""
    lures = ["guess", "alpha_wrong"] if model.lures else []
    return [*POPULATION, "ability", "difficulty", "discrimination", *lures]


def progress_bar(steps: int, shown: bool) -> tqdm:
    """A bar that clears itself. A log file hears only of long fits, and seldom."""
    notebook = "ipykernel" in sys.modules
    logged = shown and not (notebook or sys.stderr.isatty())
    return tqdm(
        total=steps,
        desc="Sampling",
        unit=" steps",
        disable=not shown,
        leave=False,
        file=sys.stdout if notebook else sys.stderr,  # a notebook paints stderr red
        delay=20 if logged else 0,
        mininterval=20 if logged else 0.1,
    )


def run_chains(chains: Sequence[Chain], tune: int, draws: int, progress: bool) -> Draws:
    """Give each chain a thread. They run at once because compiled code lets go of the GIL."""
    done, stop = [0] * len(chains), Event()

    def follow(n: int) -> list[Draws]:
        kept = []
        while done[n] < tune + draws and not stop.is_set():
            warm_up = done[n] < tune
            draw = chains[n](warm_up)
            if not warm_up:
                kept.append(draw)
            done[n] += 1
        return kept

    steps = len(chains) * (tune + draws)
    with ThreadPoolExecutor(len(chains)) as pool, progress_bar(steps, progress) as bar:
        try:
            jobs = [pool.submit(follow, n) for n in range(len(chains))]
            while sum(done) < steps:
                for job in wait(jobs, timeout=0.2).done:
                    job.result()  # raises the chain's error, if it had one
                bar.update(sum(done) - bar.n)
        finally:
            stop.set()  # after Ctrl-C or an error, each chain ends with the step that it is on
    return stack([stack(job.result()) for job in jobs])


def stack(parts: list[Draws]) -> Draws:
    """Join arrays along a new first axis: draws into a chain, or chains into a run."""
    return {name: np.stack([part[name] for part in parts]) for name in parts[0]}
